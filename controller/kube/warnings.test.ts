import { expect, test } from 'vitest';
import { WarningFilter, warningsIn } from './warnings.ts';

test.each([
  [undefined, []],
  ['299 - "one, or two", 299 - "say \\"three\\" \\\\"', ['one, or two', 'say "three" \\']],
  ['110 cache.test "stale", 299 - "dated" "Tue, 15 Nov 1994 08:12:31 GMT", 299 - ""', ['dated']],
  [Buffer.from('299 - "größe\u009b"').toString('latin1'), ['größe ']],
  ['299 - "cut', []],
])('the header %s holds %j', (header, texts) => expect(warningsIn(header)).toEqual(texts));

function told(...heard: (readonly [apiVersion: string, kind: string, name: string, text: string])[]) {
  const messages: string[] = [];
  const filter = new WarningFilter((message) => messages.push(message));
  for (const [apiVersion, kind, name, text] of heard)
    filter.hear({ ref: { apiVersion, kind, name }, text, isDryRun: false });
  filter.flush();
  filter.flush();
  return messages;
}
const about = (name: string, text: string) => ['v1', 'Service', name, text] as const;

test('a warning is told once, and each object that got it is named once', () => {
  const [x, y] = ['x', 'y'].map((text) => ['a', 'a', 'b', 'b'].map((name) => about(name, text)));
  expect(told(...x, ...y)).toEqual(['Service a: x', 'Service a: y', 'Service b: the same warning as for Service a']);
});

test('a warning about any number of objects takes two lines', () => {
  const messages = told(...Array.from({ length: 5000 }, (_, place) => about(`s${place}`, 'x')));
  expect(messages).toEqual(['Service s0: x', expect.stringMatching(/more, at the least: the same warning/)]);
});

test('routine writes are silent, and a Secret is not quoted', () => {
  expect(
    told(
      ['v1', 'Event', '', 'x'],
      ['coordination.k8s.io/v1', 'Lease', 'a', 'x'],
      ['authorization.k8s.io/v1', 'SelfSubjectAccessReview', '', 'x'],
      ['v1', 'Secret', 'a', 'tls: private key does not match public key'],
      ['v1', 'Secret', 'a', 'hunter2 is too short'],
    ),
  ).toEqual([
    'Secret a: tls: private key does not match public key',
    expect.stringMatching(/^Secret a: a warning is left/),
  ]);
});
