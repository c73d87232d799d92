import { createInterface } from 'node:readline';

/** Where a question would be seen. Undefined unless a person can also answer it. */
export function terminal(): NodeJS.WriteStream | undefined {
  return process.stdin.isTTY ? [process.stderr, process.stdout].find((stream) => stream.isTTY) : undefined;
}

/** Anything but a yes is a no, and so is the end of input. */
export async function confirm(screen: NodeJS.WriteStream, question: string): Promise<boolean> {
  screen.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin, terminal: false });
  const answer = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (answer.done) screen.write('\n');
  return !answer.done && /^y(es)?$/i.test(answer.value.trim());
}
