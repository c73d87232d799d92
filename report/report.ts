import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CONFIG_FILE } from '../config/file-name.ts';
import { InputError } from '../core/problems.ts';
import type { ReportConfig } from '../core/generated/config.ts';
import type { Report } from '../core/generated/report.ts';
import { buildReport } from './build.ts';
import type { Detail } from './findings/sizes.ts';
import { readBase } from './input/base.ts';
import { readFiles } from './input/files.ts';
import { isCrd, SnapshotReader } from './input/snapshot.ts';
import { settingsOf, type Layer } from './settings.ts';

export type { Report };

/** `sizes` and `failAt` take the place of the config's, and `allow` adds to it. */
export type ReportOptions = ReportConfig &
  Detail & {
    /** A payload, or any file or folder with CRDs. Default: `bindata`, beside the config. */
    readonly path?: string;
    /** A git ref or a path to compare with. */
    readonly base?: string;
    /** Default: the `bindata.yaml` beside a payload, or else the one in `cwd`, if there is one. */
    readonly config?: string;
    /** What the paths are relative to. Default: the current folder. */
    readonly cwd?: string;
  };

export function pathOf({ path, config }: ReportOptions): string {
  return path ?? join(dirname(config ?? '.'), 'bindata');
}

/** Measures CRDs and compares them with a base. Writes nothing. A failed check is a verdict, not an error. */
export async function report(options: ReportOptions = {}): Promise<Report> {
  const cwd = options.cwd ?? process.cwd();
  const path = pathOf(options);
  const reader = new SnapshotReader();
  const head = { name: path, ...reader.head(readFiles(resolve(cwd, path), path)) };
  const candidates = [...(head.index ? [join(path, '..', CONFIG_FILE)] : []), CONFIG_FILE];
  const config = options.config ?? candidates.find((file) => existsSync(resolve(cwd, file)));
  const settings = settingsOf(await configured(config, options.cwd), options);
  const base =
    options.base === undefined
      ? undefined
      : { name: options.base, ...reader.base(await readBase(options.base, resolve(cwd, path), cwd)) };
  if (!head.index && ![...head.entries, ...(base?.entries ?? [])].some(isCrd)) {
    const remedy = 'Name a payload, or a file or folder with CustomResourceDefinitions in YAML or JSON.';
    throw new InputError({ file: path, message: 'holds no CRD', remedy });
  }
  return buildReport(head, base, settings, options);
}

async function configured(file: string | undefined, cwd: string | undefined): Promise<Layer> {
  if (file === undefined) return {};
  const { loadConfig } = await import('../config/config.ts');
  return { file, ...loadConfig(cwd === undefined ? file : resolve(cwd, file)).config.report };
}
