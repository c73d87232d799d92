import { expect, test } from 'vitest';
import { limitDescriptions } from './descriptions.ts';

const crd = (openAPIV3Schema) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    versions: [{ name: 'v1', additionalPrinterColumns: [{ description: 'A column' }], schema: { openAPIV3Schema } }],
  },
});

test('dropping reaches every schema, and spares data that is named description', () => {
  const schema = (said) => ({
    ...said,
    default: { description: 'data' },
    properties: {
      description: { ...said, type: 'string' },
      properties: { ...said, properties: { description: { ...said, type: 'string' } } },
      list: { items: { ...said, enum: [{ description: 'data' }] } },
      map: { additionalProperties: { ...said, anyOf: [{ ...said }] } },
    },
  });
  const described = crd(schema({ description: 'Words.' }));
  expect(limitDescriptions(described, 'drop')).toStrictEqual(crd(schema({})));
  expect(limitDescriptions(described, 0)).toStrictEqual(crd(schema({})));
  expect(limitDescriptions(described, 'keep')).toStrictEqual(crd(schema({ description: 'Words.' })));
});

test.each([
  ['One. Two three.', 15, 'One. Two three.'],
  ['One. Two three.', 12, 'One.'],
  ['One two three', 7, 'One two'],
  ['Unbroken', 3, 'Unb'],
  ['😀😀😀', 2, '😀😀'],
])('%j within %i characters is %j', (description, limit, expected) => {
  expect(limitDescriptions(crd({ description }), limit)).toEqual(crd({ description: expected }));
});
