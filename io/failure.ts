import { UnreachableError, type Place } from '../core/problems.ts';

/** Why a fetch failed. Whoever knows the operator and the source turns it into a message. */
export class FetchFailure extends Error {
  readonly remedy: string;

  constructor(cause: string, remedy: string) {
    super(cause);
    this.remedy = remedy;
  }
}

/** The server answered that it has no such thing. */
export class NotFound extends FetchFailure {}

export const notCached = (what: string): FetchFailure =>
  new FetchFailure(`${what} is not in the cache`, 'Run once without --offline.');

export function unreachable(subject: string, failure: FetchFailure, place: Place = {}): UnreachableError {
  return new UnreachableError({ ...place, message: `${subject}: ${failure.message}`, remedy: failure.remedy });
}

/** Says of a failure what was being done. */
export async function explained<T>(subject: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof FetchFailure ? unreachable(subject, error) : error;
  }
}
