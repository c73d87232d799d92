import fc from 'fast-check';
import { expect, test } from 'vitest';
import { minifiedSize, noteSizes } from './measure.ts';

test('one pass gives the sizes that writing each part out does', () => {
  const property = fc.property(fc.jsonValue({ stringUnit: 'binary' }), fc.jsonValue(), (a: any, b: any) => {
    const whole = { a, b: [b], gone: undefined, large: 2n ** 60n };
    const sizes = new Map();
    expect(noteSizes(whole, sizes)).toBe(minifiedSize(whole));
    expect([...sizes.values()]).toEqual([...sizes.keys()].map(minifiedSize));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
