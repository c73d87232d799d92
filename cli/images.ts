import type { Command } from 'commander';
import { formatOption, printJson, printResult } from './output.ts';

type Flags = { readonly payload: string; readonly controller?: boolean; readonly format: 'text' | 'json' };

export function addImagesCommand(program: Command): void {
  program
    .command('images')
    .description('list every image that the payload needs, for mirroring')
    .option('--payload <dir>', 'the payload', 'bindata')
    .option('--controller', "only the controller's image, as install/ names it")
    .addOption(formatOption())
    .action(run);
}

async function run({ payload, controller, format }: Flags): Promise<void> {
  const { listImages } = await import('../publish/images.ts');
  const images = listImages(payload, controller ? 'controller' : 'all');
  if (format === 'json') printJson({ images });
  else printResult(images.map(({ image }) => image).join('\n'));
}
