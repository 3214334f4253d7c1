# A tarball and a .deb of the program, through CPack.
install(FILES README.md LICENSE TYPE DOC COMPONENT manual)
install(DIRECTORY docs TYPE DOC COMPONENT manual)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS
  ${PROJECT_BINARY_DIR} skerry program / ${PROJECT_BINARY_DIR} skerry manual /)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The skerry project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "A compiler for TensorFlow graphs")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Converts, quantizes, runs and inspects TensorFlow models.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
include(CPack)
