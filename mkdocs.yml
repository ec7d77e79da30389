# `make docs` builds this. tests/unit/test_manual.py holds README.md and docs/index.md to `nav`.
site_name: nginx-installer
site_description: The manual of a Kubernetes operator that runs nginx sites
site_dir: build/manual
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  # It would come from a CDN. Pygments colours the code at build time instead.
  highlightjs: false
  include_homepage_in_sidebar: false
extra_css: [manual.css]
markdown_extensions:
  - codehilite: {guess_lang: false, noclasses: true}
  - toc: {permalink: "#"}
plugins:
  # So that `nodePort` also finds `service.nodePort`.
  - search: {separator: '[\s\-.,:;/()\[\]]+'}
hooks: [tools/manual.py]

nav:
  - Home: index.md
  - Get started:
      - Tutorial: tutorial.md
      - Installing: install.md
      - Recipes: recipes.md
      - Moving in: moving-in.md
  - Put a site up:
      - Publishing and previews: publishing.md
      - Sites and their content: sites.md
      - Helm charts: helm.md
  - Decide what it answers:
      - Routes, hosts and redirects: routes.md
      - Pages, headers and caching: pages.md
      - Proxies: proxies.md
      - Guards and TLS: guards.md
      - Your own configuration: configuration.md
  - Change it safely:
      - How a change goes out: changes.md
      - Checks and canaries: checks.md
      - History and rollback: history.md
      - GitOps and CI: gitops.md
  - Keep it running:
      - Production: production.md
      - Monitoring: monitoring.md
      - Backups and restores: backups.md
      - Security: security.md
      - Troubleshooting: troubleshooting.md
  - Look it up:
      - Command line: cli.md
      - Fields: reference.md
      - Glossary: glossary.md
      - Changelog: CHANGELOG.md
  - Work on the operator:
      - Contributing: CONTRIBUTING.md
      - Architecture: architecture.md
      - Testing: testing.md
      - Performance: performance.md
