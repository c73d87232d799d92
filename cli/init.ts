import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { formatOption, printJson, printProblems, printResult } from './output.ts';
import { Progress } from './progress.ts';

type Flags = {
  readonly name?: string;
  readonly image?: string;
  readonly catalog?: string;
  readonly offline?: boolean;
  readonly format: 'text' | 'json';
};

export function addInitCommand(program: Command): void {
  program
    .command('init')
    .description('start a project in this folder; overwrites nothing')
    .argument('[sources...]', 'folders, files, images, git URLs, URLs or oci:// charts, each with an optional NAME=')
    .option('--name <name>', "the payload's name (default: this folder's)")
    .option('--image <image>', "where you will push the controller's image")
    .option('--catalog <catalog>', 'an image or folder, from which sources may be named as PACKAGE[@RANGE]')
    .option('--offline', 'do not fetch remote sources to look inside them')
    .addOption(formatOption())
    .action(run);
}

async function run(sources: string[], { format, ...options }: Flags): Promise<void> {
  const { init } = await import('../generator/init/init.ts');
  const progress = new Progress();
  const result = await init({
    ...options,
    sources,
    folder: process.cwd(),
    program: fileURLToPath(import.meta.url),
    onProgress: (message) => progress.update(message),
  }).finally(() => progress.stop());

  printProblems('warning', result.warnings);
  if (format === 'json') return printJson(result);
  const files = [...result.created.map((file) => `created  ${file}`), ...result.kept.map((file) => `kept     ${file}`)];
  printResult([...files, '', ...result.todo, 'Run "make bindata" to write the payload.'].join('\n'));
}
