import { fileURLToPath } from 'node:url';
import { Option, type Command } from 'commander';
import type { JsonObject } from '../core/json/json.ts';
import { InputError } from '../core/problems.ts';
import type { PublishOptions } from '../publish/image/publish.ts';
import type { MirrorOptions } from '../publish/mirror/mirror.ts';
import type { PackageOptions } from '../publish/package/package.ts';
import { formatOption, printJson, printProblems, printResult } from './output.ts';
import { Progress } from './progress.ts';

type PublishFlags = Omit<PublishOptions, 'program' | 'created' | 'onProgress'>;
type MirrorFlags = Omit<MirrorOptions, 'onProgress'> & {
  readonly to?: string;
  readonly toArchive?: string;
  readonly format: 'text' | 'json' | 'openshift';
};

const CONFIG_HELP = 'the config whose "registries" apply (default: bindata.yaml, beside the payload or here)';

const addPlatforms = (list: string, before: readonly string[] | undefined): string[] => [
  ...(before ?? []),
  ...list.split(/[\s,]+/).filter(Boolean),
];

export function addPublishCommands(program: Command): void {
  const command = (name: string, description: string): Command =>
    program.command(name).description(description).option('--payload <dir>', 'the payload', 'bindata');

  command('publish', "build the controller's image without Docker, push it, and print its digest")
    .option('--to <image>', 'where to push it (default: controller.image)')
    .option('--base <image>', 'the image with Node to build on (default: controller.base)')
    .option('--platform <list>', "only these of the base's platforms, such as linux/amd64,linux/arm64", addPlatforms)
    .option('--oci-layout <dir>', 'write it to this folder, and push it only with --to')
    .option('--config <file>', CONFIG_HELP)
    .action(runPublish);

  command('sbom', 'list the operators, their sources and images, and our libraries, in CycloneDX').action(runSbom);

  command('package', 'write the installer as one file, a Helm chart or an OLM bundle')
    .addOption(new Option('--format <format>', 'which of those').choices(['yaml', 'helm', 'olm']).makeOptionMandatory())
    .option('--image <reference>', 'the controller\'s image, as "bindata publish" prints it')
    .requiredOption('--output <path>', 'the file for yaml, or else the folder')
    .action(runPackage);

  command('mirror', "copy every image to a registry or an archive, and print the Installation's imageMirrors")
    .option('--to <registry/prefix>', 'the registry to copy to')
    .addOption(new Option('--to-archive <file>', 'write one file with the images and the payload').conflicts('to'))
    .addOption(
      new Option('--from-archive <file>', 'take the images from such a file').conflicts(['toArchive', 'image']),
    )
    .option('--image <reference>', "the controller's image, if it was published under another name")
    .option('--config <file>', CONFIG_HELP)
    .addOption(formatOption(undefined, ['openshift']))
    .action(runMirror);
}

function withProgress<T>(work: (onProgress: (message: string) => void) => Promise<T>): Promise<T> {
  const progress = new Progress();
  return work((message) => progress.update(message)).finally(() => progress.stop());
}

/** The time of the build would change the digest, so it is 1970 unless the build says another. */
function creationTime(): Date {
  const seconds = process.env['SOURCE_DATE_EPOCH'] || '0';
  if (/^\d{1,11}$/.test(seconds)) return new Date(Number(seconds) * 1000);
  throw new InputError({ message: 'SOURCE_DATE_EPOCH is not a number of seconds', remedy: 'Correct it, or unset it.' });
}

async function runPublish(flags: PublishFlags): Promise<void> {
  const { publish } = await import('../publish/image/publish.ts');
  const options = { ...flags, program: fileURLToPath(import.meta.url), created: creationTime() };
  const { image, warnings } = await withProgress((onProgress) => publish({ ...options, onProgress }));
  printProblems('warning', warnings);
  printResult(image);
}

async function runSbom({ payload }: { readonly payload: string }): Promise<void> {
  const [{ sbomOf }, { readPayload }] = await Promise.all([
    import('../publish/sbom.ts'),
    import('../io/payload-folder.ts'),
  ]);
  printJson(sbomOf(readPayload(payload).index));
}

async function runPackage(flags: PackageOptions): Promise<void> {
  const { writePackage } = await import('../publish/package/package.ts');
  printProblems('warning', await writePackage(flags));
  printResult(`Wrote ${flags.output}.`);
}

async function runMirror({ to, toArchive, format, ...flags }: MirrorFlags): Promise<void> {
  const { mirrorToArchive, mirrorToRegistry } = await import('../publish/mirror/mirror.ts');
  if (toArchive !== undefined) {
    await withProgress((onProgress) => mirrorToArchive(toArchive, { ...flags, onProgress }));
    return format === 'json' ? printJson({ archive: toArchive }) : printResult(`Wrote ${toArchive}.`);
  }
  if (to === undefined)
    throw new InputError({ message: 'there is nowhere to copy to', remedy: 'Give --to or --to-archive.' });
  const mirrored = await withProgress((onProgress) => mirrorToRegistry(to, { ...flags, onProgress }));
  const { name, images, imageMirrors, controller } = mirrored;
  if (format === 'json') return printJson({ imageMirrors, controller });
  if (controller !== undefined) process.stderr.write(`Run the controller from ${controller}\n`);
  const [{ mirrorSets }, { stringifyYaml }] = await Promise.all([
    import('../publish/mirror/names.ts'),
    import('../core/yaml/writer.ts'),
  ]);
  const documents: JsonObject[] =
    format === 'openshift' ? mirrorSets(name, images, imageMirrors) : [{ spec: { imageMirrors } }];
  printResult(documents.map(stringifyYaml).join('---\n'));
}
