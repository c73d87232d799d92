import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CONFIG_FILE } from '../config/file-name.ts';
import { InputError } from '../core/problems.ts';
import type { ReportConfig } from '../core/generated/config.ts';
import type { Report } from '../core/generated/report.ts';
import { AcceptanceFile } from './accept.ts';
import { buildReport, type Recorded } from './build.ts';
import type { Detail } from './findings/sizes.ts';
import { totalsOf } from './findings/totals.ts';
import { readBase } from './input/base.ts';
import { startCompressing } from './input/compressed.ts';
import { readFiles } from './input/files.ts';
import { isCrd, SnapshotReader, type Named } from './input/snapshot.ts';
import { refuseUnusableCrds } from './input/versions.ts';
import { settingsOf, type Layer } from './settings.ts';

export type { Report };

/** `sizes`, `failAt` and `failOn` take the place of the config's, and `allow` adds to it. */
export type ReportOptions = ReportConfig &
  Detail & {
    /** A payload, or any file or folder with CRDs. Default: `bindata`, beside the config. */
    readonly path?: string;
    /** A git ref or a path to compare with. */
    readonly base?: string;
    /** Records the breaks against `base` in `bindata.accepted`, which accepts them for this bump only. */
    readonly accept?: boolean;
    /** Default: the `bindata.yaml` beside a payload, or else the one in `cwd`, if there is one. */
    readonly config?: string;
    /** What the paths are relative to. Default: the current folder. */
    readonly cwd?: string;
  };

export function pathOf({ path, config }: ReportOptions): string {
  return path ?? join(dirname(config ?? '.'), 'bindata');
}

/** Measures CRDs and compares them with a base. Only `accept` writes a file. A failed check is a verdict, not an error. */
export async function report(options: ReportOptions = {}): Promise<Report> {
  const cwd = options.cwd ?? process.cwd();
  const path = pathOf(options);
  const { head, base } = await readSides(path, options.base, cwd);
  const compressed = startCompressing(base ? [head, base] : [head]);
  const candidates = [...(head.index ? [join(path, '..', CONFIG_FILE)] : []), CONFIG_FILE];
  const config = options.config ?? candidates.find((file) => existsSync(resolve(cwd, file)));
  const settings = settingsOf(await configured(config, options.cwd), options);
  const file = base && new AcceptanceFile(cwd, head.index ? join(path, '..') : dirname(config ?? '.'), base, head);
  const judged = buildReport(head, base, settings, { ...options, recorded: await recordedIn(file, options.accept) });
  if (options.accept) await file?.record(judged.causes);
  return { ...judged, ...totalsOf(head, base, await compressed()) };
}

async function readSides(path: string, ref: string | undefined, cwd: string): Promise<{ head: Named; base?: Named }> {
  const reader = new SnapshotReader();
  const files = readFiles(resolve(cwd, path), path);
  const head = { name: path, ...reader.head(files) };
  refuseUnusableCrds(head, files);
  const base =
    ref === undefined ? undefined : { name: ref, ...reader.base(await readBase(ref, resolve(cwd, path), cwd)) };
  if (!head.index && ![...head.entries, ...(base?.entries ?? [])].some(isCrd)) {
    const remedy = 'Name a payload, or a file or folder with CustomResourceDefinitions in YAML or JSON.';
    throw new InputError({ file: path, message: 'holds no CRD', remedy });
  }
  return { head, base };
}

async function recordedIn(file: AcceptanceFile | undefined, acceptsAll = false): Promise<Recorded | undefined> {
  if (acceptsAll && !file) {
    const remedy = 'Add --base with what the change will be merged into, such as origin/main.';
    throw new InputError({ message: 'there are no breaks to accept without a base', remedy });
  }
  if (!file || !(acceptsAll || file.exists)) return undefined;
  const ids = await file.read();
  const note =
    acceptsAll || ids
      ? `${file.name} accepts the breaks that it lists, for this bump only.`
      : `${file.name} has no entry for this bump, and accepts nothing here.`;
  return { accepts: (id) => acceptsAll || ids?.has(id) === true, note };
}

async function configured(file: string | undefined, cwd: string | undefined): Promise<Layer> {
  if (file === undefined) return {};
  const { loadConfig } = await import('../config/config.ts');
  return { file, ...loadConfig(cwd === undefined ? file : resolve(cwd, file)).config.report };
}
