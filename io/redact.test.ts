import { expect, test } from 'vitest';
import { quotable, secretsIn, withoutCredentials } from './redact.ts';

test.each([
  ['https://me:secret@example.com/a', 'https://example.com/a'],
  ['https://secret@example.com:8443/a', 'https://example.com:8443/a'],
  ['https://me:se/c#r@et@example.com/a', 'https://example.com/a'],
  ['https://me:secret@example.com/db@v1/a.yaml', 'https://example.com/db@v1/a.yaml'],
  ['https://example.com:8443/db@v1/a.yaml', 'https://example.com:8443/db@v1/a.yaml'],
  [
    'https://example.com/a?ref=v1&private_token=secret&X-Amz-Signature=secret',
    'https://example.com/a?ref=v1&private_token=***&X-Amz-Signature=***',
  ],
  ['ssh://git:secret@example.com/a', 'ssh://git@example.com/a'],
  ['git@example.com:a.git', 'git@example.com:a.git'],
])('%s is shown as %s', (url, shown) => expect(withoutCredentials(url)).toBe(shown));

test("another program's words lose our secrets and their terminal controls", () => {
  const secrets = secretsIn('https://me:p%40ss@example.com/a?token=hush');
  expect(quotable('\u001b[2Jp@ss\nhush at https://other:x@example.com/', secrets)).toBe(
    '[2J*** *** at https://example.com/',
  );
});
