import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { bindata } from '../test/support/cli.ts';
import { ROOT } from '../test/support/shared.ts';

/** The form of the texts that the argument parser adds itself: lower case at the start, and no full stop. */
const FORM = /^[a-z].*[^.]$/;

/** The description of a command and the entries below it, each with its wrapped lines joined. */
async function helpOf(...command: string[]) {
  const { code, stdout } = await bindata([...command, '--help']);
  expect(code).toBe(0);
  const [, description = '', ...sections] = stdout.trimEnd().split('\n\n');
  const entries = sections.flatMap((section) => {
    const [heading, ...lines] = section.replaceAll(/\n {3,}/g, ' ').split('\n');
    return lines.map((line) => {
      const [term = '', text = ''] = line.trim().split(/ {2,}/);
      return { heading, term, text };
    });
  });
  return [{ heading: '', term: 'its description', text: description.replaceAll('\n', ' ') }, ...entries];
}

it('every command, argument and option has a help text, and all have one form', async () => {
  const commands = (await helpOf())
    .filter(({ heading }) => heading === 'Commands:')
    .map(({ term }) => term.replace(/ .*/, ''))
    .filter((name) => name !== 'help');
  expect(commands).toEqual(expect.arrayContaining(['init', 'generate', 'apply', 'controller']));
  for (const command of [[], ...commands.map((name) => [name])]) {
    for (const { term, text } of await helpOf(...command)) expect(text, `${command.join()}: ${term}`).toMatch(FORM);
  }
});

it.each(['Makefile', 'templates/starter/Makefile.hbs'])('every target of %s has a help text in that form', (file) => {
  const targets = [...readFileSync(join(ROOT, file), 'utf8').matchAll(/^([a-z][\w-]*):.*?(?:## (.*))?$/gm)];
  expect(targets.map(([, name]) => name)).toContain('bindata');
  for (const [, name, text = ''] of targets) expect(text, name).toMatch(FORM);
});
