# The iOS simulator, on a Mac with one of Apple's processors.
source build_scripts/targets/ios.sh
