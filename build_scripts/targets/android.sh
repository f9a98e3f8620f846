# Android on 64-bit ARM. For the emulator, add -DANDROID_ABI=x86_64.
: "${ANDROID_NDK_HOME:?must name the folder of the Android NDK, r26 or later}"
