# The entry for the FM-Tools catalogue. Whoever submits it fills in the fields that are empty: the
# addresses of the project and of its archive, and the people.
id: fpverify
name: fpverify
description: A bit-precise verifier of floating-point C programs.
input_languages:
  - C
project_url: ""
spdx_license_identifier: MIT OR Apache-2.0
benchexec_toolinfo_module: toolinfo.fpverify
fmtools_format_version: "2.0"
fmtools_entry_maintainers: []
maintainers: []
versions:
  - version: "0.1.0"
    doi: ""
    benchexec_toolinfo_options: ["--witness", "witness.yml", "--witness", "witness.graphml"]
    required_ubuntu_packages:
      - gcc
      - gcc-multilib
competition_participations: []
techniques:
  - Bit-Precise Analysis
  - Bounded Model Checking
  - Floating-Point Arithmetics
  - Numeric Interval Analysis
  - Portfolio
  - k-Induction
frameworks_solvers: []
literature: []
