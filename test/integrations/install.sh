# Sourced by test.sh and bench.sh.

# Makes the environments that programs.py runs the applications in.
install_applications() {
  need_packages espeak-ng libgl1 libglib2.0-0 python3-venv
  (use_python applications test/integrations/requirements-applications.txt)
  # PyTorch takes gigabytes, so the one of the benchmarks is borrowed if it is there.
  local optimum="$WRENLITE_CACHE/python-optimum" packages
  [[ -d "$optimum" ]] || python3 -m venv "$optimum"
  packages="$(echo "$optimum"/lib/python*/site-packages)"
  echo "$WRENLITE_CACHE/python-models${packages#"$optimum"}" >"$packages/models.pth"
  (use_python optimum test/integrations/requirements-optimum.txt)
}
