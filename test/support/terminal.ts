import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { PROGRAM } from './cli.ts';

const quoted = (word: string) => `'${word.replaceAll("'", String.raw`'\''`)}'`;

/** Runs the built program on a pseudo-terminal, which `script` provides, and types `keys` once it has asked. */
export async function onTerminal(args: string[], keys: string, redirection = '') {
  const command = `exec ${[process.execPath, PROGRAM, ...args].map(quoted).join(' ')} ${redirection}`;
  const env = { ...process.env, SHELL: '/bin/sh', NO_COLOR: '1', TERM: 'dumb' };
  const child = spawn('script', ['--quiet', '--return', '--command', command, '/dev/null'], { env });
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    const hadAsked = screen.includes('[y/N]');
    screen += text.replaceAll('\r', '');
    if (!hadAsked && screen.includes('[y/N]')) child.stdin.write(keys);
  });
  const [code] = await once(child, 'close');
  return { code, screen };
}
