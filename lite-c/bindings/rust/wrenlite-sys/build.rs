//! Links the library in `WRENLITE_LIB_DIR`, or the one that pkg-config knows, or one that it builds.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// What CMake reads, from the root of the repository.
const SOURCES: [&str; 11] = [
    "CMakeLists.txt",
    "build_scripts/cmake",
    "dnn",
    "lite",
    "lite-c/CMakeLists.txt",
    "lite-c/exports.map",
    "lite-c/include",
    "lite-c/shim",
    "lite-c/src",
    "src",
    "third_party",
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let named = setting("WRENLITE_LIB_DIR").or_else(installed_folder);
    match named {
        Some(folder) => {
            println!("cargo::rustc-link-search=native={folder}");
            println!("cargo::rustc-link-lib=dylib=lite_shared");
        }
        None => {
            let folder = build_from_source()?;
            println!("cargo::rustc-link-search=native={}", folder.display());
            // Statically, so that the program does not depend on Cargo's build folder.
            println!("cargo::rustc-link-lib=static=lite_static");
            if copy_mbedcrypto(&folder)? {
                println!("cargo::rustc-link-lib=static=mbedcrypto");
            }
            for library in system_libraries() {
                println!("cargo::rustc-link-lib=dylib={library}");
            }
        }
    }
    Ok(())
}

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_cross_build() -> bool {
    env::var("HOST") != env::var("TARGET")
}

/// What the static library needs, besides what Rust's own library does.
fn system_libraries() -> &'static [&'static str] {
    let target = env::var("TARGET").expect("Cargo sets it");
    match target.rsplit('-').next() {
        Some("msvc") => &["advapi32"],
        Some("gnullvm") => &["c++", "advapi32"],
        Some("darwin") => &["c++"],
        _ if target.contains("windows") => &["stdc++", "advapi32"],
        _ => &["stdc++"],
    }
}

fn installed_folder() -> Option<String> {
    println!("cargo::rerun-if-env-changed=PKG_CONFIG_PATH");
    if is_cross_build() {
        return None;
    }
    let package = concat!("wrenlite >= ", env!("CARGO_PKG_VERSION"));
    let output = Command::new("pkg-config").args(["--variable=libdir", package]).output().ok()?;
    let folder = String::from_utf8(output.stdout).ok()?.trim().to_owned();
    output.status.success().then_some(folder)
}

/// Returns the folder of the archives.
fn build_from_source() -> io::Result<PathBuf> {
    assert!(!is_cross_build(), "build Wrenlite for the target, and set WRENLITE_LIB_DIR");
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../..");
    assert!(
        repository.join("lite-c/src").is_dir(),
        "this copy of the crate lacks Wrenlite's sources: install the library, or set WRENLITE_LIB_DIR"
    );

    // In a copy that is laid out like a checkout, ccache shares results with every other build.
    let root = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("wrenlite");
    if root.exists() {
        fs::remove_dir_all(&root)?;
    }
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", repository.join(source).display());
        copy_tree(&repository.join(source), &root.join(source))?;
    }
    let extra = setting("CMAKE_ARGS").unwrap_or_default();
    let options =
        ["-DWRENLITE_BUILD_TOOL=OFF", "-DWRENLITE_INSTALL=OFF", "-DWRENLITE_WITH_CUDA=OFF"];
    let mut configure = vec!["-S.", "-Bbuild", "-GNinja", "-DCMAKE_BUILD_TYPE=Release"];
    if cfg!(windows) {
        configure.extend(["-DCMAKE_C_COMPILER=clang", "-DCMAKE_CXX_COMPILER=clang++"]);
    }
    cmake(&root, configure.into_iter().chain(options).chain(extra.split_whitespace()));
    let jobs = env::var("NUM_JOBS").expect("Cargo sets it");
    cmake(&root, ["--build", "build", "--target", "lite_static", "--parallel", &jobs]);
    Ok(root.join("build/lib"))
}

/// Puts Mbed TLS beside the library, if that uses an installed one. It does not if AES is off, or
/// was built from source.
fn copy_mbedcrypto(folder: &Path) -> io::Result<bool> {
    let cache = fs::read_to_string(folder.with_file_name("CMakeCache.txt"))?;
    let key = "WRENLITE_mbedcrypto_ARCHIVE:FILEPATH=";
    let Some(archive) = cache.lines().find_map(|line| line.strip_prefix(key)) else {
        return Ok(false);
    };
    let name = Path::new(archive).file_name().expect("it is a file");
    fs::copy(archive, folder.join(name)).map(|_| true)
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy_tree(&from.join(&name), &to.join(&name))?;
        }
        return Ok(());
    }
    fs::create_dir_all(to.parent().expect("it is inside OUT_DIR"))?;
    fs::copy(from, to).map(drop)
}

fn cmake<'a>(folder: &Path, arguments: impl IntoIterator<Item = &'a str>) {
    let status = Command::new("cmake").current_dir(folder).args(arguments).status();
    let status = status.unwrap_or_else(|error| panic!("building Wrenlite needs cmake: {error}"));
    assert!(status.success(), "CMake failed. docs/rust.md lists the packages that it needs.");
}
