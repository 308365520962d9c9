root: true
extends: eslint:recommended
env:
  es6: true
parserOptions:
  ecmaVersion: 2020
  sourceType: module
globals:
  ARGV: readonly
  TextDecoder: readonly
  TextEncoder: readonly
  BigInt: readonly
  BigInt64Array: readonly
  BigUint64Array: readonly
  console: readonly
  print: readonly
  printerr: readonly
rules:
  eqeqeq: error
  indent: [error, 4]
  max-len: [error, 100]
  no-var: error
  prefer-const: error
  quotes: [error, single]
  # It takes any assignment after an await for a race; ESLint 7 stopped recommending it.
  require-atomic-updates: "off"
  semi: error
