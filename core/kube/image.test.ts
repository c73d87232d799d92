import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hasTagOrDigest, parseReference, splitImage, withRegistry } from './image.ts';

const digest = `sha256:${'a'.repeat(64)}`;

test.each([
  ['db', { registry: 'docker.io', repository: 'library/db' }],
  ['team/db:1', { registry: 'docker.io', repository: 'team/db', tag: '1' }],
  ['index.docker.io/db', { registry: 'docker.io', repository: 'library/db' }],
  ['localhost/db', { registry: 'localhost', repository: 'db' }],
  ['[::1]:5000/a/b__c--d', { registry: '[::1]:5000', repository: 'a/b__c--d' }],
  [`oci://Example.com:5000/db:V1_x@${digest}`, { registry: 'example.com:5000', repository: 'db', tag: 'V1_x', digest }],
])('reads %s', (text, expected) => expect(parseReference(text)).toEqual(expected));

test.each([
  '',
  'example.com/DB',
  'db:',
  'db:-x',
  'db@sha256:abc',
  'example.com/../db',
  'me:secret@example.com/db',
  'https://example.com/db',
  'example.com:99999/db',
])('refuses "%s"', (text) => expect(parseReference(text)).toBeUndefined());

test.each([
  ['localhost:5000/db', { name: 'localhost:5000/db' }, false],
  ['${REGISTRY}/db:1', { name: '${REGISTRY}/db', tag: '1' }, true],
  [`db@${digest}`, { name: 'db', digest }, true],
  [`oci://example.com:5000/db:1@${digest}`, { name: 'oci://example.com:5000/db', tag: '1', digest }, true],
])('splits %s', (image, parts, isVersioned) => {
  expect(splitImage(image)).toEqual(parts);
  expect(hasTagOrDigest(image)).toBe(isVersioned);
});

test.each([
  ['db:1.2', 'docker.io/library/db:1.2'],
  ['team/db', 'docker.io/team/db'],
  ['localhost/db', 'localhost/db'],
  ['registry:5000/db', 'registry:5000/db'],
])('spells out %s as %s', (image, expected) => expect(withRegistry(image)).toBe(expected));

test('whatever it accepts reads back the same, and stays within its repository as a URL', () => {
  const piece = fc.constantFrom(
    'a',
    'a',
    'b0',
    'a.b',
    '/',
    '/',
    ':',
    '@',
    '.',
    '..',
    '_',
    '-',
    '5000',
    'A',
    '?',
    digest,
  );
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: piece, maxLength: 7 }));
  const property = fc.property(text, (given) => {
    const reference = parseReference(given);
    if (!reference) return;
    const { registry, repository, tag, digest: pin } = reference;
    expect(parseReference(`${registry}/${repository}${tag ? `:${tag}` : ''}${pin ? `@${pin}` : ''}`)).toEqual(
      reference,
    );
    expect(new URL(`https://${registry}/v2/${repository}/manifests/${tag}`).pathname).toBe(
      `/v2/${repository}/manifests/${tag}`,
    );
  });
  fc.assert(property, { numRuns: 10_000, seed: 1 });
});

test.each(['a', 'a-', 'a_', 'a.', 'a/', '-'])('does not backtrack without end on a run of "%s"', (unit) => {
  for (const times of [500, 500_000]) expect(parseReference(`${unit.repeat(times)}!/${unit}!`)).toBeUndefined();
});
