/** A workload as a flat list of named settings, so that two versions of it can be compared one setting at a time. */
import type { SettingChange } from '../../core/generated/report.ts';
import { at, canonicalJson, entriesOf, isObject, type Json, type JsonObject } from '../../core/json/json.ts';
import { list, mapping, mappings, text } from '../../core/json/view.ts';
import { comparable } from '../../core/kube/defaults.ts';
import { DEPLOYMENT, REPLICA_SET, STATEFUL_SET } from '../../core/kube/kinds.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { podOrTemplateOf } from '../../core/kube/pods.ts';
import { groupBy, unique } from '../../core/lists.ts';

type Aspect = SettingChange['aspect'];
type Setting = { readonly aspect: Aspect; readonly container?: string; readonly name: string; readonly value: string };

const shown = (value: Json | undefined): string => (typeof value === 'string' ? value : canonicalJson(value ?? null));

/** The Pod's metadata and spec as they were written. */
export const templateOf = (workload: KubeObject): JsonObject => podOrTemplateOf(workload) ?? {};

/** One setting for each value inside, named by its path. */
function leaves(aspect: Aspect, name: string, value: Json): Setting[] {
  const members = isObject(value) ? entriesOf(value) : [];
  if (members.length === 0) return [{ aspect, name, value: shown(value) }];
  return members.flatMap(([key, member]) => leaves(aspect, `${name}.${key}`, member));
}

function byKey(aspect: Aspect, items: Json, key: string, prefix = ''): Setting[] {
  return mappings(items).map(({ [key]: name, ...rest }) => ({
    aspect,
    name: `${prefix}${shown(name)}`,
    value: aspect === 'variables' ? shown(rest['valueFrom'] ?? rest['value'] ?? '') : shown(rest),
  }));
}

/** A flag goes by its name, with the value after its `=` or in the next argument. Other words go by their list. */
function flagsIn(field: string, value: Json): Setting[] {
  const words = list(value).map(shown);
  const flagAt = (i: number): RegExpExecArray | null => /^(--?[A-Za-z][^\s=]*)(?:=(.*))?$/s.exec(words[i] ?? '');
  return words.flatMap((word, i): Setting | [] => {
    const [, name, own] = flagAt(i) ?? [];
    if (name) return { aspect: 'arguments', name, value: own ?? (flagAt(i + 1) ? '' : (words[i + 1] ?? '')) };
    const previous = flagAt(i - 1);
    return previous && previous[2] === undefined ? [] : { aspect: 'arguments', name: field, value: word };
  });
}

function containerField(field: string, value: Json): Setting[] {
  if (field === 'args' || field === 'command') return flagsIn(field, value);
  if (field === 'env') return byKey('variables', value, 'name');
  if (field === 'volumeMounts') return byKey('volumes', value, 'mountPath', 'mount ');
  if (field === 'resources') return entriesOf(mapping(value)).flatMap(([key, one]) => leaves('resources', key, one));
  if (field.endsWith('Probe')) return leaves('probes', field, value);
  const aspects: Partial<Record<string, Aspect>> = { image: 'images', envFrom: 'variables', volumeDevices: 'volumes' };
  return leaves(aspects[field] ?? 'other', field, value);
}

/** `comparable` leaves out the defaults. It also turns quantities into numbers, which a reader should see as written. */
function containerSettings(written: JsonObject, role: string): Setting[] {
  const { name, ...fields } = mapping(comparable(written, 'containers')) ?? {};
  const container = shown(name);
  const own = entriesOf({ ...fields, resources: written['resources'] }).flatMap((field) => containerField(...field));
  return [
    { aspect: 'containers', name: container, value: `${role} ${text(written['image']) ?? ''}`.trim() },
    ...own.map((setting) => ({ ...setting, container })),
  ];
}

function settingsOf(workload: KubeObject): Setting[] {
  const template = templateOf(workload);
  const { containers, initContainers, ...pod } = mapping(template['spec']) ?? {};
  const { volumes = [], ...rest } = mapping(comparable(pod, 'spec')) ?? {};
  const metadata = mapping(comparable(template['metadata'], 'metadata'));
  const replicas = shown(at(workload, 'spec', 'replicas') ?? 1);
  const isScaled = isKind(workload, DEPLOYMENT, STATEFUL_SET, REPLICA_SET);
  const own = ['schedule', 'suspend', 'paused', 'strategy', 'updateStrategy'].flatMap((field) => {
    const value = at(workload, 'spec', field);
    return value === undefined ? [] : leaves('other', field, value);
  });
  return [
    ...(isScaled ? [{ aspect: 'replicas' as const, name: 'replicas', value: replicas }] : []),
    ...mappings(initContainers).flatMap((container) => containerSettings(container, 'init')),
    ...mappings(containers).flatMap((container) => containerSettings(container, '')),
    ...byKey('volumes', volumes, 'name', 'volume '),
    ...claimSettings(at(workload, 'spec', 'volumeClaimTemplates')),
    ...[...entriesOf(rest), ...entriesOf(metadata)].flatMap(([field, value]) => leaves('other', field, value)),
    ...own,
  ];
}

function claimSettings(claims: Json | undefined): Setting[] {
  return mappings(claims).flatMap((claim) =>
    leaves('volumes', `claim ${shown(at(claim, 'metadata', 'name'))}`, claim['spec'] ?? {}),
  );
}

const keyOf = ({ aspect, container, name }: Setting): string => JSON.stringify([aspect, container, name]);

/** A flag may be given several times. */
const joined = (same: readonly Setting[] | undefined): string | undefined => same?.map(({ value }) => value).join(' ');

function isSame({ aspect, before, after }: SettingChange): boolean {
  // A container that stays shows its new image as a setting of its own.
  if (aspect === 'containers') return before !== undefined && after !== undefined;
  const amounts = [before, after].map((amount) => canonicalJson(comparable({ amount }, 'limits') ?? null));
  return aspect === 'resources' ? amounts[0] === amounts[1] : before === after;
}

/** A container that comes or goes is one change, whatever its settings are. */
export function settingChanges(before: KubeObject, after: KubeObject): SettingChange[] {
  const [was, now] = [groupBy(settingsOf(before), keyOf), groupBy(settingsOf(after), keyOf)];
  const changes = unique([...now.keys(), ...was.keys()])
    .map((key): SettingChange => {
      const [{ aspect, container, name }] = (now.get(key) ?? was.get(key)) as [Setting];
      return { aspect, container, name, before: joined(was.get(key)), after: joined(now.get(key)) };
    })
    .filter((change) => !isSame(change));
  const whole = new Set(changes.filter(({ aspect }) => aspect === 'containers').map(({ name }) => name));
  return changes.filter(({ container }) => container === undefined || !whole.has(container));
}
