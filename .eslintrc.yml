root: true
extends: eslint:recommended
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2020, ecmaFeatures: {impliedStrict: true}}
globals: {Dygraph: readonly}
rules:
  eqeqeq: [error, smart]
  no-var: error
  prefer-const: error
