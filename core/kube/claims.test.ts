import { expect, it } from 'vitest';
import { bare } from '../../test/support/snapshot.ts';
import { keepingSize } from './claims.ts';

const claim = (storage: string): any =>
  bare('v1', 'PersistentVolumeClaim', 'a', { spec: { resources: { requests: { storage } } } });

it.each([
  ['1Gi', '5Gi', '5Gi'],
  ['1Gi', '1024Mi', '1Gi'],
  ['1Gi', '1G', '1Gi'],
])('asks for %s of a claim that has %s', (asked, size, expected) => {
  expect(keepingSize(claim(asked), claim(size))).toEqual(claim(expected));
});
