# Options for the wheel's libzip. PyTorch's archives are stored or deflated and never encrypted, and OpenSSL
# alone is larger than the rest of the wheel.
foreach(option ENABLE_COMMONCRYPTO ENABLE_GNUTLS ENABLE_MBEDTLS ENABLE_OPENSSL ENABLE_BZIP2 ENABLE_LZMA ENABLE_ZSTD
               BUILD_TOOLS BUILD_REGRESS BUILD_OSSFUZZ BUILD_EXAMPLES BUILD_DOC)
  set(${option} OFF CACHE BOOL "")
endforeach()
# Only writing an archive takes random numbers, and this source of them would ask for glibc 2.36.
set(HAVE_ARC4RANDOM OFF CACHE BOOL "")
