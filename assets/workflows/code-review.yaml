name: Code review
description: Three reviewers read the same change at once, and a fourth weighs their findings.

inputs:
  - key: range
    label: Commits
    description: A git range, such as main..my-branch.
    default: HEAD~1..HEAD

agents:
  - name: Code reader
    role: You review code and change none. You report only faults that you can point to.
    effort: high
    permissions: plan
    maxConcurrent: 3

steps:
  - id: read
    name: Review
    agent: Code reader
    expectedOutput: Each finding with its file, its line and a case that shows it.
    forEach:
      - wrong results, and cases that are not handled
      - security, and the loss of data
      - missing tests, and code that is hard to follow
    prompt: Review `git diff {{inputs.range}}`. Look only for {{item}}.

  - id: verdict
    name: Weigh the findings
    agent: Code reader
    dependsOn: [read]
    expectedOutput: One list with the worst first, then whether the change can be merged.
    prompt: |
      Check each of these findings against `git diff {{inputs.range}}`. Drop repeats, and those
      that are wrong.

      {{steps.read.output}}
