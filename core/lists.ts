import pLimit from 'p-limit';

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** One item for each key: the last that has it, in the place of the first. */
export function uniqueBy<T>(items: readonly T[], keyOf: (item: T) => unknown): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

export const sum = (counts: readonly number[]): number => counts.reduce((total, count) => total + count, 0);

/** "a, b and 3 more": keeps a message readable however many things it is about. */
export function summarize(items: readonly string[], most = 5, separator = ', '): string {
  const shown = items.slice(0, most).join(separator);
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

/** 1,234,567. `toLocaleString` would load ICU, which takes 20 ms. */
export function grouped(count: number): string {
  return String(count).replace(/(?<!\.\d*)\B(?=(\d{3})+(?!\d))/g, ',');
}

export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Like Promise.all over `items.map(work)`, with at most `limit` under way. Rejects only once all have ended. */
export async function mapLimited<T, R>(
  items: readonly T[],
  limit: number,
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const limited = pLimit({ concurrency: limit, rejectOnClear: true });
  const errors: unknown[] = [];
  const attempt = (item: T): Promise<R> =>
    work(item).catch((error: unknown) => {
      errors.push(error);
      limited.clearQueue();
      throw error;
    });
  const tasks = items.map((item) => limited(attempt, item));
  await Promise.allSettled(tasks);
  if (errors.length > 0) throw errors[0];
  return Promise.all(tasks);
}
