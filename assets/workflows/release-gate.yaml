name: Release gate
description: Run the tests and an audit, write the release notes, and wait for your go-ahead.

inputs:
  - key: version
    label: Version
    required: true
  - key: audit
    label: Audit the dependencies
    description: yes or no
    default: "yes"

agents:
  - name: Release checker
    role: You check that a release is fit to ship. You change, tag and publish nothing.
    maxConcurrent: 2
  - name: Writer
    role: You write plainly, for a reader who has little time.
    permissions: edits

steps:
  - id: tests
    name: Run the tests
    agent: Release checker
    expectedOutput: What you ran, then a last line that is either PASSED or FAILED.
    assertOutput: 'matches /^\W*PASSED\W*$/m'
    prompt: Run this project's tests, linters and build the way its CI does.

  # Nothing depends on this step, so skipping it skips nothing else.
  - id: audit
    name: Audit the dependencies
    agent: Release checker
    when: "{{inputs.audit}}"
    expectedOutput: What you found, then a last line that is either PASSED or FAILED.
    assertOutput: 'matches /^\W*PASSED\W*$/m'
    prompt: Check the dependencies for known vulnerabilities that this project is exposed to.

  - id: notes
    name: Write the release notes
    agent: Writer
    dependsOn: [tests]
    expectedOutput: The new section, as your last message.
    prompt: |
      Add a section for {{inputs.version}} to the changelog, from the commits since the last tag.
      Put changes that break things first.

  - id: ship
    name: Go or no go
    type: approval
    dependsOn: [notes]
    prompt: |
      Release {{inputs.version}}?

      {{steps.notes.output}}
