- id: watchclock-lint
  name: watchclock lint
  description: Finds the hazards of unattended Claude runs in workflows and jobs.
  entry: watchclock lint
  language: python
  files: ^(\.github/(workflows|watchclock|actions)/|\.claude(/|$))
  types: []
  # A job and its workflow are judged together, so a change to either one lints both.
  pass_filenames: false
