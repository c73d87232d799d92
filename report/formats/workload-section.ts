import type { Report, SettingChange, WorkloadChange } from '../../core/generated/report.ts';
import { counted, unique } from '../../core/lists.ts';
import { code, merged, section, withShortDigests, words, type Cell, type Length, type Section } from './cells.ts';

const LONGEST_BRIEF_VALUE = 100;
const RELATED_IMAGE = 'RELATED_IMAGE_';

/** Nearly every bump has these. Images have a table of their own, and a chart puts its version and checksums here. */
function routineOf({ aspect, name, before, after }: SettingChange): string | undefined {
  const isRelatedImage = aspect === 'variables' && name.startsWith(RELATED_IMAGE) && before && after;
  if (aspect === 'images' || isRelatedImage) return 'images';
  if (aspect !== 'other' || !before || !after) return undefined;
  if (/^labels\.(app\.kubernetes\.io\/version|(helm\.sh\/)?chart)$/.test(name)) return 'version labels';
  return name.startsWith('annotations.checksum/') ? 'checksums' : undefined;
}

function lineOf({ aspect, name, before, after }: SettingChange, length: Length): string {
  const clipped = (value: string): string => {
    const short = withShortDigests(value);
    return length === 'brief' && short.length > LONGEST_BRIEF_VALUE ? `${short.slice(0, LONGEST_BRIEF_VALUE)}…` : short;
  };
  const isLeftOut = length === 'brief' && name.startsWith(RELATED_IMAGE);
  const setting = (value: string): string => (value === '' || isLeftOut ? name : `${name}: ${clipped(value)}`);
  if (before === undefined) return `+ ${setting(after ?? '')}`;
  if (after === undefined) return `- ${setting(before)}`;
  return aspect === 'configuration' ? name : `${name}: ${clipped(before) || '""'} → ${clipped(after) || '""'}`;
}

const LABELS: Partial<Record<SettingChange['aspect'], string>> = { configuration: 'new values in', other: 'settings' };

function changeCells({ changes }: WorkloadChange, length: Length): Cell[][] {
  const isRoutine = (change: SettingChange): boolean => length === 'brief' && routineOf(change) !== undefined;
  const routine = unique(changes.filter(isRoutine).map(routineOf));
  const rows = merged(
    changes.filter((change) => !isRoutine(change)),
    ({ aspect, container }) => [aspect, container],
    ({ aspect, container }, all) => [
      words(`${LABELS[aspect] ?? aspect}${container ? ` of ${container}` : ''}`),
      code(...all.map((change) => lineOf(change, length))),
    ],
  );
  return routine.length > 0 || rows.length === 0 ? [...rows, [words(routine.join(', ')), code()]] : rows;
}

/** Several workloads of one kind and namespace have those said once. */
function workloadsCell(objects: readonly string[]): Cell {
  const [, prefix = '', kind, namespace] = /^((\S+) (.+)\/)/.exec(objects[0] ?? '') ?? [];
  if (objects.length < 3 || !kind || !objects.every((object) => object.startsWith(prefix))) return code(...objects);
  return { text: `${kind}s in ${namespace}:`, names: objects.map((object) => object.slice(prefix.length)) };
}

/** The workloads in which more than images and versions changed come first. */
export function workloadSection({ workloads }: Report, length: Length): Section {
  const isPlain = ({ changes }: WorkloadChange): number => Number(changes.every(routineOf));
  const described = workloads
    .toSorted((a, b) => isPlain(a) - isPlain(b))
    .map((workload) => ({ ...workload, cells: changeCells(workload, length) }));
  const restarting = workloads.filter(({ restarts }) => restarts);
  return section({
    title: 'Workloads',
    gist: `${counted(workloads.length, 'workload')} changed, Pods restart in ${restarting.length || 'none'}`,
    columns: ['Workload', 'Its Pods', 'What', 'Change'],
    lead: 2,
    rows: merged(
      described,
      ({ reason, cells }) => [reason, JSON.stringify(cells)],
      ({ reason, cells }, all) =>
        cells.map((row) => [workloadsCell(all.map(({ object }) => object)), words(reason), ...row]),
    ).flat(),
  });
}
