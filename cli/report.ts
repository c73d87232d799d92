import { existsSync } from 'node:fs';
import { Option, type Command } from 'commander';
import type { GitHubJob } from '../report/github/job.ts';
import type { ReportFormat } from '../report/render.ts';
import type { Report, ReportOptions } from '../report/report.ts';
import { colorsFor, formatOption, printProblems, printResult } from './output.ts';

type Flags = Pick<ReportOptions, 'base' | 'config' | 'failAt' | 'failOn' | 'allow' | 'accept'> & {
  readonly format: ReportFormat;
  readonly output?: string;
  readonly yellow?: string;
  readonly orange?: string;
  readonly red?: string;
  readonly explain?: string[];
  readonly github?: boolean;
};

const collect = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

export function addReportCommand(program: Command): void {
  program
    .command('report')
    .description('show CRD sizes, schema breaks, new permissions, and changed workloads and images')
    .argument('[path]', 'a payload, or any file or folder with CRDs (default: bindata)')
    .option('--base <ref-or-path>', 'compare with this git ref or path')
    .addOption(formatOption(undefined, ['markdown', 'html', 'badge']))
    .option('--output <dir>', 'also write every format into this folder')
    .option('--config <file>', 'take the report settings from this file (default: bindata.yaml, if there is one)')
    .addOption(
      new Option('--fail-at <level>', 'the size level that fails (default: red)').choices([
        'yellow',
        'orange',
        'red',
        'never',
      ]),
    )
    .addOption(
      new Option('--fail-on <severity>', 'the mildest schema break that fails (default: behaviour)').choices([
        'data-loss',
        'breaking',
        'behaviour',
        'never',
      ]),
    )
    .option('--yellow <size>', 'where yellow starts (default: 300Ki)')
    .option('--orange <size>', 'where orange starts (default: 400Ki)')
    .option('--red <size>', 'where red starts (default: 750Ki)')
    .option('--accept', 'record the breaks against the base in bindata.accepted, which accepts them for this bump only')
    .option('--allow <break>', 'accept a break for good, given as [change:]crd[/version[/path]]; repeatable', collect)
    .option('--explain <crd>', 'say why this CRD is big, or "all" of them; repeatable', collect)
    .option('--github', 'in GitHub Actions: find the base, write the job summary, and keep one comment up to date')
    .action(runReport);
}

async function runReport(path: string | undefined, flags: Flags): Promise<void> {
  const { pathOf } = await import('../report/report.ts');
  const job = flags.github ? new (await import('../report/github/job.ts')).GitHubJob(process.env) : undefined;
  const measured = pathOf({ path, config: flags.config });
  const result = await printReport(measured, flags, job).catch(async (error: unknown) => {
    if (job) printProblems('warning', await job.publishFailure(measured, error));
    throw error;
  });
  if (job) printProblems('warning', await job.publish(result));
}

async function printReport(path: string, flags: Flags, job: GitHubJob | undefined): Promise<Report> {
  const { format, output, config, failAt, failOn, allow, accept, yellow, orange, red, explain } = flags;
  const { report } = await import('../report/report.ts');
  const { renderReport, writeReport } = await import('../report/render.ts');
  const result = await report({
    path,
    base: flags.base ?? (existsSync(path) ? await job?.fetchBase(path) : undefined),
    config,
    sizes: { yellow, orange, red },
    failAt,
    failOn,
    allow,
    accept,
    explain: explain?.includes('all') ? true : explain,
    trees: format === 'html' || output !== undefined,
  });
  if (result.verdict === 'fail') process.exitCode = 1;
  if (output !== undefined) await writeReport(result, output);
  printResult(await renderReport(result, format, { colors: colorsFor(process.stdout).isColorSupported }));
  return result;
}
