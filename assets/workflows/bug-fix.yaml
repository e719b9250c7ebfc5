name: Bug fix
description: Reproduce a bug in a failing test, fix its cause, review the fix, and approve it.

inputs:
  - key: bug
    label: Bug report
    description: What happens, and what should.
    required: true

agents:
  - name: Tester
    role: You write tests. You never change product code.
  - name: Builder
    role: You write small, tested changes in the style of the code around them.
  - name: Reviewer
    role: You review code that you did not write. You run it, and you fix nothing yourself.
    effort: high

steps:
  - id: reproduce
    name: Reproduce
    agent: Tester
    expectedOutput: The command that runs the test, then a last line that is either REPRODUCED or NOT REPRODUCED.
    assertOutput: 'matches /^\W*REPRODUCED\W*$/m'
    retries: 1
    prompt: |
      Add the smallest test that fails because of this bug, and see it fail:

      {{inputs.bug}}

  - id: fix
    name: Fix
    agent: Builder
    dependsOn: [reproduce]
    retries: 1
    prompt: |
      Fix the cause of this bug, and the same mistake wherever else it was made:

      {{inputs.bug}}

      A test now fails because of it. Do not weaken that test.
      {{steps.reproduce.output}}

      The last review, if there was one. Mend what it found:
      {{steps.review.output}}

  - id: review
    name: Review
    agent: Reviewer
    dependsOn: [fix]
    expectedOutput: Your findings, then a last line that is either APPROVED or CHANGES NEEDED.
    loop:
      to: fix
      until: '{{steps.review.output}} matches /^\W*APPROVED\W*$/m'
      max: 3
    prompt: |
      The latest commits are meant to fix this bug:

      {{inputs.bug}}

      Run all the tests. Does the fix reach the cause, and does it break anything?

  - id: approve
    name: Approve
    type: approval
    dependsOn: [review]
    prompt: |
      {{steps.fix.output}}

      {{steps.review.output}}
