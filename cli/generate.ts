import type { Command } from 'commander';
import { CONFIG_FILE } from '../config/file-name.ts';
import { CLIENT_SIDE_APPLY_LIMIT } from '../core/crd/size.ts';
import { counted, grouped } from '../core/lists.ts';
import type { GenerateOptions, GenerateResult } from '../generator/generate.ts';
import { formatOption, printJson, printProblems, printResult } from './output.ts';
import { Progress } from './progress.ts';
import { exitBetweenTasks, exitingAtOnce } from './signals.ts';

const MOST_FILES_LISTED = 20;

type Flags = Omit<GenerateOptions, 'onProgress'> & { readonly format: 'text' | 'json'; readonly version?: string };

const collect = (one: string, before: readonly string[] | undefined): string[] => [...(before ?? []), one];

export function addGenerateCommand(program: Command): void {
  program
    .command('generate')
    .description('build the payload from the sources in bindata.yaml')
    .option('--config <file>', 'the config', CONFIG_FILE)
    .option('--output <dir>', 'the folder of the payload (default: bindata, beside the config)')
    .option('--set <key=value>', 'change a setting of the config; may be repeated', collect)
    .option('--version <version>', "the payload's version; short for --set version=VERSION")
    .option('--check', 'write nothing, and exit 1 if the payload is stale')
    .option('--update [operators...]', 'resolve tags and refs again, for all operators or the named ones')
    .option('--offline', 'take remote sources from the cache only')
    .option('--cache-dir <dir>', 'the cache (default: $XDG_CACHE_HOME/bindata or ~/.cache/bindata)')
    .addOption(formatOption())
    .action(run);
}

async function run({ format, version, set = [], ...flags }: Flags): Promise<void> {
  const options = { ...flags, set: version === undefined ? set : [...set, `version=${version}`] };
  const { generateWith } = await import('../generator/generate.ts');
  exitBetweenTasks();
  const progress = new Progress();
  const result = await generateWith(exitingAtOnce, {
    ...options,
    onProgress: (message) => progress.update(message),
  }).finally(() => progress.stop());
  const isStale = options.check === true && !result.upToDate;
  printProblems('warning', result.warnings);
  if (format === 'json') printSummaryJson(result);
  else printResult(isStale ? staleFiles(result) : summary(result));
  if (isStale) process.exitCode = 1;
}

function printSummaryJson({ index, output, upToDate, changes, strays, bytes, warnings }: GenerateResult): void {
  const { name, version, digest, operators, objects } = index;
  const crds = objects.filter(({ phase }) => phase === 'crds');
  const counts = { operators: operators.length, objects: objects.length, crds: crds.length, bytes };
  printJson({ name, version, digest, output, upToDate, changes, strays: [...strays], counts, warnings: [...warnings] });
}

function staleFiles({ output, changes, strays }: GenerateResult): string {
  const lines = Object.entries(changes).flatMap(([change, files]) =>
    files.map((file) => `  ${change.padEnd(8)}${file}`),
  );
  if (lines.length === 0) return `${output} has ${counted(strays.length, 'manifest')} that the payload lacks.`;
  const hidden = lines.length - MOST_FILES_LISTED;
  return [
    `${output} is stale. Run "bindata generate" for these changes:`,
    ...lines.slice(0, MOST_FILES_LISTED),
    ...(hidden > 0 ? [`  and ${hidden} more`] : []),
  ].join('\n');
}

function summary({ index, output, bytes, changes, upToDate }: GenerateResult): string {
  const crds = index.objects.flatMap(({ name, size }) => (size === undefined ? [] : [{ name, size }]));
  const [largest] = crds.toSorted((a, b) => b.size - a.size);
  const oversized = crds.filter(({ size }) => size >= CLIENT_SIDE_APPLY_LIMIT).length;
  const counts = [
    counted(index.operators.length, 'operator'),
    counted(index.objects.length, 'object'),
    counted(crds.length, 'CRD'),
  ];
  const done = Object.entries(changes).flatMap(([change, { length }]) =>
    length > 0 ? [`${counted(length, 'file')} ${change}`] : [],
  );
  return [
    `${index.name} ${index.version}: ${counts.join(', ')}, ${grouped(Math.ceil(bytes / 1024))} KiB`,
    largest && `Largest CRD: ${largest.name}, ${grouped(Math.ceil(largest.size / 1024))} KiB of JSON`,
    oversized > 0 && `Too large for client-side apply: ${counted(oversized, 'CRD')}`,
    upToDate ? `${output} is up to date.` : `Wrote ${output}: ${done.join(', ')}.`,
  ]
    .filter(Boolean)
    .join('\n');
}
