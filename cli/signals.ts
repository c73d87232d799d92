import { setImmediate } from 'node:timers/promises';

const EXIT_CODES = new Map([
  ['SIGINT', 130],
  ['SIGTERM', 143],
]);

const exit = (signal: string): never => process.exit(EXIT_CODES.get(signal));

/** A handler runs between tasks, so a signal cannot fall among the renames that put a payload in place. */
export function exitBetweenTasks(): void {
  for (const signal of EXIT_CODES.keys()) process.once(signal, exit);
}

/** A long computation would keep a handler waiting, so during `work` a signal ends the process by itself. */
export async function exitingAtOnce<T>(work: () => Promise<T>): Promise<T> {
  // A signal that has come already would be dropped with its handler. It is read when the event loop polls, which is
  // sure to happen only between two immediates.
  await setImmediate();
  await setImmediate();
  for (const signal of EXIT_CODES.keys()) process.off(signal, exit);
  return work().finally(exitBetweenTasks);
}
