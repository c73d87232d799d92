import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { table, wrapped } from './layout.ts';

beforeEach(() => void vi.stubEnv('COLUMNS', '22'));
afterEach(() => void vi.unstubAllEnvs());

const rows = [
  ['NAME', 'DETAIL'],
  ['db', 'waits for a new replica'],
];

it('wraps between words, and counts no colour codes', () => {
  const red = '\u001b[31mStalled\u001b[39m';
  expect(wrapped(`shop: ${red} on its database`)).toBe(`shop: ${red} on its\n  database`);
});

it('wraps the last column in its own space, or else below its row', () => {
  expect(table(rows, 10)).toBe('NAME  DETAIL\ndb    waits for a new\n      replica');
  expect(table(rows, 20)).toBe('NAME  DETAIL\ndb\n      waits for a new\n      replica');
});

it('leaves lines whole for a program', () => {
  vi.stubEnv('COLUMNS', '');
  expect(table(rows)).toBe('NAME  DETAIL\ndb    waits for a new replica');
});
