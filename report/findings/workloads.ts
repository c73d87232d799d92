import type { SettingChange, WorkloadChange } from '../../core/generated/report.ts';
import { at, equal } from '../../core/json/json.ts';
import { fields, flag, number, text } from '../../core/json/view.ts';
import { comparable } from '../../core/kube/defaults.ts';
import { CRON_JOB, isWorkload, JOB, POD, SECRET } from '../../core/kube/kinds.ts';
import { describeRef, identityOf, isKind, type KubeObject } from '../../core/kube/object.ts';
import { podOf, podSpecPath, referencesOf } from '../../core/kube/pods.ts';
import { withoutStringData } from '../../core/kube/secrets.ts';
import { holdsValues } from '../../core/kube/values.ts';
import { unique } from '../../core/lists.ts';
import { isOnByDefault } from '../../core/payload/disabled.ts';
import { changedPairs, type Comparison, type Pair } from './comparison.ts';
import { settingChanges, templateOf } from './pod-settings.ts';

type Fate = Pick<WorkloadChange, 'restarts' | 'reason'>;

/** What the update does to one workload. */
type Update = {
  readonly isHook: boolean;
  readonly isRecreated: boolean;
  readonly hasNewTemplate: boolean;
  /** Only bindata's controller restarts Pods for that, so it counts only in a payload. */
  readonly hasNewSecret: boolean;
};

const rolloutView = fields({
  spec: fields({
    replicas: number,
    paused: flag,
    updateStrategy: fields({ type: text, rollingUpdate: fields({ partition: number }) }),
  }),
});

const restart = (reason: string): Fate => ({ restarts: true, reason });
const stay = (reason: string): Fate => ({ restarts: false, reason });

function rolloutFate(workload: KubeObject, { isRecreated, hasNewTemplate, hasNewSecret }: Update): Fate {
  const { replicas, paused, updateStrategy } = rolloutView(workload).spec;
  const { partition } = updateStrategy.rollingUpdate;
  if (replicas === 0) return stay('None run.');
  if (isRecreated) return restart('Restart, as the workload is created again.');
  if (!hasNewTemplate && !hasNewSecret) return stay('Keep running.');
  if (paused) return stay('Keep running while the rollout is paused.');
  if (updateStrategy.type === 'OnDelete') return stay('Keep running until someone deletes them.');
  if (partition) return { restarts: partition < (replicas ?? 1), reason: `Restart only from ordinal ${partition} on.` };
  return restart(hasNewTemplate ? 'Restart.' : 'Restart for the new Secret, unless secretRollout is Manual.');
}

function fateOf(workload: KubeObject, update: Update): Fate {
  if (update.isHook) return stay('Run only at the events of their hook.');
  if (isWorkload(workload)) return rolloutFate(workload, update);
  if (isKind(workload, CRON_JOB)) return stay('Change with the next run.');
  if (isKind(workload, JOB)) return stay(update.isRecreated ? 'Run again.' : 'Do not run again.');
  const isReplaced = update.isRecreated || (isKind(workload, POD) && update.hasNewTemplate);
  return isReplaced ? restart('Restart.') : stay('Keep running.');
}

/** The labels and annotations of a bare Pod change in place. */
function templatesDiffer(before: KubeObject, after: KubeObject): boolean {
  const parts = isKind(after, POD) ? ['spec'] : ['metadata', 'spec'];
  return parts.some(
    (part) => !equal(comparable(templateOf(before)[part], part), comparable(templateOf(after)[part], part)),
  );
}

/** The identities of the Secrets and ConfigMaps whose values change. */
function withNewValues(comparison: Comparison): Set<string> {
  const valuesOf = (object: KubeObject): KubeObject => (isKind(object, SECRET) ? withoutStringData(object) : object);
  const differs = ({ before, after }: Required<Pair>): boolean =>
    ['data', 'binaryData'].some((map) => !equal(at(valuesOf(before.object()), map), at(valuesOf(after.object()), map)));
  const changed = changedPairs(comparison).filter((pair) => holdsValues(pair.after) && differs(pair));
  return new Set(changed.map(({ after }) => identityOf(after)));
}

function newValuesFor(workload: KubeObject, changed: ReadonlySet<string>): SettingChange[] {
  const { namespace } = workload.metadata;
  const read = referencesOf(podOf(workload)).filter(
    ({ kind, name, reader }) => reader === 'container' && changed.has(identityOf({ ...kind, namespace, name })),
  );
  return unique(read.map(({ kind, name }) => `${kind.kind} ${name}`)).map((name) => ({
    aspect: 'configuration',
    name,
    before: 'old values',
    after: 'new values',
  }));
}

/** Stands for a change of the template that no setting shows. */
const REORDERED: SettingChange = {
  aspect: 'other',
  name: 'the order of a list',
  before: 'old order',
  after: 'new order',
};

/** `recreated` names the objects that the update deletes and creates again. */
export function workloadChanges(comparison: Comparison, recreated: ReadonlySet<string>): WorkloadChange[] {
  const changedValues = withNewValues(comparison);
  const { index } = comparison.head;
  return comparison.pairs.flatMap(({ before, after, status }): WorkloadChange | [] => {
    if (!before || !podSpecPath(after) || (status === 'unchanged' && changedValues.size === 0)) return [];
    const [was, now, object] = [before.object(), after.object(), describeRef(after)];
    const [settings, values] = [settingChanges(was, now), newValuesFor(now, changedValues)];
    const update: Update = {
      isHook: after.hook !== undefined,
      isRecreated: recreated.has(object),
      hasNewTemplate: templatesDiffer(was, now),
      hasNewSecret: index !== undefined && values.some(({ name }) => name.startsWith(SECRET.kind)),
    };
    const changes = [...(update.hasNewTemplate && settings.length === 0 ? [REORDERED] : settings), ...values];
    if (changes.length === 0 && !update.isRecreated) return [];
    const { restarts, reason } = fateOf(now, update);
    const isOff = index && !isOnByDefault(index, after.operator);
    return { object, restarts, reason: isOff ? `${reason} Its operator is off by default.` : reason, changes };
  });
}
