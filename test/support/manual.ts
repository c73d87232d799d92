import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './shared.ts';

export const pageOf = (name: string) => readFileSync(join(ROOT, 'docs', name), 'utf8');

export const blocksOf = (page: string, language: string) =>
  [...pageOf(page).matchAll(new RegExp(`^\`\`\`(?:${language})\\n([^]*?)^\`\`\``, 'gm'))].map(([, text]) => text!);

/** The calls of bindata that a page of the manual shows, without their comments. */
export const commandsOf = (page: string) =>
  blocksOf(page, 'sh|console').flatMap((block) =>
    [...block.matchAll(/^(?:\$ )?(bindata [^#\n]*)/gm)].map(([, command]) => command!.trim()),
  );
