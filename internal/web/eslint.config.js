import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['static/preact/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      // A variable that was never declared would be one of these, without a complaint.
      'no-restricted-globals': ['error', 'event', 'find', 'length', 'name', 'open', 'origin', 'status', 'stop', 'top'],
    },
  },
];
