import { uniqueBy } from './lists.ts';
import { describeProblem, InputError, ProblemError, UnreachableError, type Problem } from './problems.ts';

/** Like `items.map(work)`, but goes on after an expected failure, so that one run reports every problem. */
export function mapEvery<T, R>(items: readonly T[], work: (item: T, index: number) => R): R[] {
  const errors: unknown[] = [];
  const results = items.flatMap((item, index) => {
    try {
      return [work(item, index)];
    } catch (error) {
      errors.push(error);
      return [];
    }
  });
  if (errors.length > 0) throw combined(errors);
  return results;
}

/** Like `Promise.all`, but waits for all and reports every problem. */
export async function awaitEvery<R>(tasks: readonly Promise<R>[]): Promise<R[]> {
  return mapEvery(await Promise.allSettled(tasks), (outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
}

export function refuse(problems: readonly Problem[]): void {
  if (problems.length > 0) throw new InputError(problems);
}

export function distinct(problems: readonly Problem[]): Problem[] {
  return uniqueBy(problems, describeProblem);
}

/** Bad input outranks an unreachable host, because trying again will not cure it. */
function combined(errors: readonly unknown[]): unknown {
  const expected = errors.filter((error) => error instanceof ProblemError);
  if (expected.length < errors.length) return errors.find((error) => !(error instanceof ProblemError));
  if (expected.length === 1) return expected[0];
  const problems = distinct(expected.flatMap((error) => error.problems));
  const isUnreachable = expected.every((error) => error instanceof UnreachableError);
  return isUnreachable ? new UnreachableError(problems) : new InputError(problems);
}
