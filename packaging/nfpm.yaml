name: skep
arch: ${ARCH}
version: ${PACKAGE_VERSION}
version_schema: none
section: database
maintainer: The skep maintainers
description: Plans, applies and rolls back changes to a Hadoop warehouse that is declared in HCL
contents:
  - src: dist/skep_linux_${ARCH}/skep
    dst: /usr/bin/skep
    expand: true
  - src: docs/*.md
    dst: /usr/share/doc/skep/docs/
  - src: README.md
    dst: /usr/share/doc/skep/README.md
