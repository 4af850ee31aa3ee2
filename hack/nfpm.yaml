name: openshift-install
arch: amd64
version: ${PACKAGE_VERSION}
version_schema: none
section: admin
maintainer: The openshift-install project
description: Creates highly available Kubernetes clusters, and removes them again
license: Apache-2.0
recommends: [runc, iptables, kmod]
# Most of the program is compressed already.
deb: {compression: zstd}
rpm: {compression: zstd, buildhost: localhost}
overrides:
  deb:
    recommends: [runc, iptables, kmod, mmdebstrap]
    contents:
      - &program {src: bin/openshift-install, dst: /usr/bin/openshift-install, file_info: {mode: 0755}}
      - &bash {src: bin/completions/bash, dst: /usr/share/bash-completion/completions/openshift-install, file_info: &text {mode: 0644}}
      - &fish {src: bin/completions/fish, dst: /usr/share/fish/vendor_completions.d/openshift-install.fish, file_info: *text}
      - &licence {src: LICENSE, dst: /usr/share/doc/openshift-install/copyright, file_info: *text}
      - &others {src: dist/THIRD-PARTY-LICENSES.txt, dst: /usr/share/doc/openshift-install/THIRD-PARTY-LICENSES.txt, file_info: *text}
      - {src: bin/completions/zsh, dst: /usr/share/zsh/vendor-completions/_openshift-install, file_info: *text}
  rpm:
    contents: [*program, *bash, *fish, *licence, *others, {src: bin/completions/zsh, dst: /usr/share/zsh/site-functions/_openshift-install, file_info: *text}]
