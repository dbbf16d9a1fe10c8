name: skep
arch: ${ARCH}
version: ${PACKAGE_VERSION}
version_schema: none
section: database
maintainer: The skep maintainers
description: Plans, applies and rolls back changes to a Hadoop warehouse that is declared in HCL
# Modes are spelt out, or they would follow the umask of whoever made the checkout.
contents:
  - src: dist/skep_linux_${ARCH}/skep
    dst: /usr/bin/skep
    expand: true
    file_info: {mode: 0o755}
  # An .rpm removes only the folders that it lists.
  - {dst: /usr/share/doc/skep, type: dir}
  - {dst: /usr/share/doc/skep/docs, type: dir}
  - src: docs/*
    dst: /usr/share/doc/skep/docs/
    file_info: {mode: 0o644}
  - src: README.md
    dst: /usr/share/doc/skep/README.md
    file_info: {mode: 0o644}
