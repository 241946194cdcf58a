# scripts/package sets the variables.
name: beanpole
version: ${VERSION}
release: "1"
arch: ${ARCH}
section: net
priority: optional
maintainer: The beanpole authors
license: MIT
description: |-
  work-queue server that replaces beanstalkd
  beanpole has beanstalkd's protocol and flags, so its clients work unchanged.
  The same program manages queues, runs workers and makes backups.
umask: 0o022

contents:
  - { src: "${STAGE}/beanpole", dst: /usr/bin/beanpole, expand: true }
  - { src: "${STAGE}/beanpole.1.gz", dst: /usr/share/man/man1/beanpole.1.gz, expand: true }
  - { src: "${STAGE}/completions/beanpole.bash", dst: /usr/share/bash-completion/completions/beanpole, expand: true }
  - { src: "${STAGE}/completions/beanpole.fish", dst: /usr/share/fish/vendor_completions.d/beanpole.fish, expand: true }
  - { src: "${STAGE}/completions/_beanpole", dst: /usr/share/zsh/vendor-completions/_beanpole, expand: true, packager: deb }
  - { src: "${STAGE}/completions/_beanpole", dst: /usr/share/zsh/site-functions/_beanpole, expand: true, packager: rpm }

  - { src: packaging/beanpole.toml, dst: /etc/beanpole.toml, type: config|noreplace }
  - { src: packaging/beanpole.default, dst: /etc/default/beanpole, type: config|noreplace }
  - { src: packaging/beanpole.service, dst: /usr/lib/systemd/system/beanpole.service }
  - { src: packaging/beanpole.socket, dst: /usr/lib/systemd/system/beanpole.socket }
  - { src: packaging/beanpole.sysusers, dst: /usr/lib/sysusers.d/beanpole.conf }
  - { dst: /usr/libexec/beanpole, type: dir }
  - { src: packaging/upgrade, dst: /usr/libexec/beanpole/upgrade }
  - { src: packaging/switch, dst: /usr/libexec/beanpole/switch }
  - { src: packaging/needrestart.conf, dst: /etc/needrestart/conf.d/beanpole.conf, type: config|noreplace, packager: deb }

  - { dst: /usr/share/doc/beanpole, type: dir }
  - { src: README.md, dst: /usr/share/doc/beanpole/README.md }
  - { src: CHANGELOG.md, dst: /usr/share/doc/beanpole/CHANGELOG.md }
  - { src: "${STAGE}/NOTICES", dst: /usr/share/doc/beanpole/NOTICES, expand: true }
  - { src: "${STAGE}/packaging", dst: /usr/share/doc/beanpole/packaging, type: tree, expand: true }
  - { src: clients, dst: /usr/share/doc/beanpole/clients, type: tree }
  - { src: docs, dst: /usr/share/doc/beanpole/docs, type: tree }
  - { src: LICENSE, dst: /usr/share/doc/beanpole/copyright, packager: deb }
  - { dst: /usr/share/licenses/beanpole, type: dir, packager: rpm }
  - { src: LICENSE, dst: /usr/share/licenses/beanpole/LICENSE, type: license, packager: rpm }

# Nothing conflicts with beanstalkd's package: the way back stays installed.
overrides:
  deb:
    depends:
      - init-system-helpers (>= 1.54~)
      - procps # kill, for ExecReload
      - systemd | systemd-standalone-sysusers | systemd-sysusers
    scripts:
      postinstall: packaging/deb/postinst
      preremove: packaging/deb/prerm
      postremove: packaging/deb/postrm
  rpm:
    depends:
      - systemd
      - util-linux # setpriv, for the upgrade
    scripts:
      postinstall: packaging/rpm/post
      preremove: packaging/rpm/preun
      postremove: packaging/rpm/postun

rpm:
  buildhost: localhost # or else the package names the machine that built it
  scripts:
    posttrans: packaging/rpm/posttrans
