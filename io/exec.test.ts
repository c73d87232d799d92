import { expect, test, vi } from 'vitest';
import { runProgram } from './exec.ts';

vi.mock('./limits.ts', async (original) => ({ ...(await original<object>()), MAX_SOURCE_BYTES: 2 ** 20 }));

test.each([
  ['cat', {}, { outcome: 'done', stdout: Buffer.alloc(0) }],
  ['cat', { input: 'in' }, { outcome: 'done', stdout: Buffer.from('in') }],
  ['true', { input: 'unread'.repeat(100_000) }, { outcome: 'done' }],
  ['echo out; echo why >&2; exit 1', {}, { outcome: 'failed', reason: 'why', stdout: Buffer.from('out\n') }],
  ['exit 3 # secret', {}, { outcome: 'failed', reason: 'sh failed without a message' }],
  ['exit 3', { inherit: { stderr: true } }, { outcome: 'failed', reason: 'exit code 3' }],
  ['exec yes', {}, { outcome: 'flooded', reason: 'sh printed more than 1 MiB' }],
])('runs "%s"', async (script, options, result) => {
  expect(await runProgram('sh', ['-c', script], options)).toMatchObject(result);
});

test('tells a program that is missing from one that cannot be run', async () => {
  expect(await runProgram('bindata-no-such-program', [])).toMatchObject({ outcome: 'missing' });
  expect(await runProgram('/', [])).toMatchObject({ outcome: 'failed', reason: expect.stringContaining('EACCES') });
});
