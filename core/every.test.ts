import { describe, expect, it } from 'vitest';
import { InputError, UnreachableError } from './problems.ts';
import { awaitEvery } from './every.ts';

const failures = (...errors) => awaitEvery(errors.map((error) => Promise.reject(error))).catch((error) => error);
const down = (message) => new UnreachableError({ message });

describe('awaiting every task', () => {
  it('reports all problems, with the exit code of bad input if there is any', async () => {
    expect(await failures(down('a'), down('b'))).toMatchObject({ exitCode: 3, message: 'a\nb' });
    expect(await failures(down('a'), new InputError({ message: 'b' }))).toMatchObject({ exitCode: 2, message: 'a\nb' });
  });

  it('never hides a bug behind an expected failure', async () => {
    expect(await failures(down('a'), new TypeError('bug'))).toBeInstanceOf(TypeError);
  });
});
