import { fstatSync, writeFileSync } from 'node:fs';
import { Option } from 'commander';
import picocolors from 'picocolors';
import { stringifyJson, type Json } from '../core/json/json.ts';
import { describeProblem, type Problem } from '../core/problems.ts';

export type Colors = ReturnType<typeof picocolors.createColors>;

export function colorsFor(stream: NodeJS.WriteStream): Colors {
  return picocolors.createColors(stream.isTTY === true && !process.env['NO_COLOR'] && process.env['TERM'] !== 'dumb');
}

export function formatOption(flags = '--format <format>', others: readonly string[] = []): Option {
  return new Option(flags, 'how to print the result').choices(['text', 'json', ...others]).default('text');
}

/** Node's own stream ignores a short write to a file, which is what a disk gives as it fills up. */
export function writeStdout(text: string): void {
  if (!fstatSync(process.stdout.fd).isFile()) return void process.stdout.write(text);
  try {
    writeFileSync(process.stdout.fd, text);
  } catch (error) {
    process.stdout.emit('error', error);
  }
}

export function printResult(text: string): void {
  writeStdout(text === '' || text.endsWith('\n') ? text : `${text}\n`);
}

export function printJson(value: Json): void {
  printResult(stringifyJson(value, 2));
}

export function labelOf(level: 'error' | 'warning'): string {
  const { red, yellow } = colorsFor(process.stderr);
  return level === 'error' ? red('error:') : yellow('warning:');
}

export function printProblems(level: 'error' | 'warning', problems: readonly Problem[]): void {
  for (const problem of problems) process.stderr.write(`${labelOf(level)} ${describeProblem(problem)}\n`);
}
