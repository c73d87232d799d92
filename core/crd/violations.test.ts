import { expect, it } from 'vitest';
import { pathTo } from './paths.ts';
import { Structural } from './structural.ts';
import { violationsOf } from './violations.ts';

const EMBEDDED = { type: 'object', 'x-kubernetes-embedded-resource': true };
const pod = (metadata) => ({ apiVersion: 'v1', kind: 'Pod', metadata });
const [HOLDS, FAILS, UNSURE] = [{ minLength: 1 }, { minLength: 9 }, { format: 'k8s-short-name' }];

it.each<[any, any, string[]]>([
  [{ type: 'string', maxLength: 2 }, 'é😀', []],
  [{ type: 'string', pattern: '\\A\\p{L}+\\z' }, 'Größe', []],
  [{ type: 'string', pattern: '^[[:alpha:]]+$' }, 'a]', ['pattern']],
  [{ type: 'string', format: 'date' }, '2023-02-29', ['format']],
  [{ type: 'string', format: 'unheard-of' }, 'a', []],
  [{ type: 'integer', maximum: 2 ** 60 }, 2n ** 60n + 1n, ['maximum']],
  [{ type: 'integer', format: 'int32' }, 2 ** 31, ['undecided']],
  [{ type: 'number', multipleOf: 0.1 }, 0.3, []],
  [{ type: 'string', nullable: true, enum: ['a', null] }, null, ['enum']],
  [{ type: 'array', items: { type: 'string' } }, [null], ['type []']],
  [
    { type: 'array', 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['a'] },
    [{ a: 1 }, { a: 1, b: 2 }],
    ['list-type'],
  ],
  [{ type: 'object', additionalProperties: false }, { a: 1 }, ['additionalProperties']],
  [{ allOf: [HOLDS, UNSURE] }, 'A', ['undecided']],
  [{ allOf: [FAILS, UNSURE] }, 'A', ['allOf']],
  [{ anyOf: [HOLDS, UNSURE] }, 'A', []],
  [{ anyOf: [FAILS, UNSURE] }, 'A', ['undecided']],
  [{ oneOf: [HOLDS, FAILS] }, 'A', []],
  [{ oneOf: [HOLDS, UNSURE] }, 'A', ['undecided']],
  [{ oneOf: [HOLDS, HOLDS, UNSURE] }, 'A', ['oneOf']],
  [{ not: HOLDS }, 'A', ['not']],
  [{ not: UNSURE }, 'A', ['undecided']],
  [EMBEDDED, pod({ name: 'A b', labels: { 'a.test/b': '' } }), []],
  [EMBEDDED, {}, ['embedded apiVersion', 'embedded kind']],
  [EMBEDDED, pod({ name: 'a/b', labels: { a: '-' } }), ['embedded metadata.name', 'embedded metadata.labels']],
])('under %j, %s violates %j', (schema, value, expected) => {
  const found = violationsOf(value, new Structural(schema));
  expect(found.map((one) => (one.isCertain ? `${one.keyword} ${pathTo(one.place)}`.trim() : 'undecided'))).toEqual(
    expected,
  );
});
