# What all commands share. Hydra itself writes nothing for a single run: each command makes its own folder.
defaults:
  - _self_
  - override /hydra/hydra_logging: none
  - override /hydra/job_logging: none

seed: 0
out: null  # default: a new folder under outputs/

hydra:
  output_subdir: null
  run:
    dir: .
  help:
    header: ""
    footer: Any value can be set as KEY=VALUE, and a group as GROUP=OPTION. With -m, KEY=A,B,C runs a sweep.
    template: |
      ${hydra.help.header}

      Groups:
      $APP_CONFIG_GROUPS
      Defaults:
      $CONFIG
      ${hydra.help.footer}
