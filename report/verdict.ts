import { SEVERITIES } from '../core/crd/changes.ts';
import { STORABLE_LIMIT } from '../core/crd/size.ts';
import { counted, groupBy, summarize, unique } from '../core/lists.ts';
import type {
  Cause,
  CrdSize,
  ObjectFinding,
  Report,
  Severity,
  SkippedEdge,
  UpdateCondition,
} from '../core/generated/report.ts';
import { describeCause } from './cause-words.ts';
import { targetOf } from './findings/causes.ts';
import { LEVELS } from './findings/sizes.ts';
import type { Totals } from './findings/totals.ts';
import type { Settings } from './settings.ts';

type Verdict = Pick<Report, 'verdict' | 'failures' | 'cautions'>;

/** A report without its totals, on which no verdict depends. */
export type Judged = Omit<Report, keyof Totals>;
export type Findings = Omit<Judged, keyof Verdict>;

/** Sums the findings up in a few sentences. Each kind of finding gives one, however many there are. */
export function verdictOf(findings: Findings, { failAt, failOn }: Settings): Verdict {
  const fails = ({ level }: CrdSize): boolean => failAt !== 'never' && LEVELS.indexOf(level) >= LEVELS.indexOf(failAt);
  const failing = failOn === 'never' ? [] : SEVERITIES.slice(0, SEVERITIES.indexOf(failOn) + 1);
  const blocks = ({ allowed, severity }: Cause): boolean => !allowed && failing.includes(severity);
  const failures = [
    ...aboutCrds(findings.crds.filter(fails), `at or above the ${failAt} size level`),
    ...aboutCauses(findings.causes.filter(blocks)),
  ];
  const cautions = [
    ...aboutCauses(findings.causes.filter((cause) => !blocks(cause))),
    ...sizeCautions(findings.crds.filter((crd) => !fails(crd))),
    ...permissionCautions(findings),
    ...changeCautions(findings),
    ...conditionCautions(findings.conditions),
    ...(findings.offGraph ?? []).map(offGraphCaution),
  ];
  if (failures.length > 0) return { verdict: 'fail', failures, cautions };
  return { verdict: cautions.length > 0 ? 'review' : 'pass', failures, cautions };
}

/** How many things a sentence of the verdict names. */
export const MOST_NAMED = 3;

function about(names: readonly string[], noun: string, what: string): string[] {
  const distinct = unique(names);
  return distinct.length === 0
    ? []
    : [`${counted(distinct.length, noun)} ${what}: ${summarize(distinct, MOST_NAMED)}.`];
}

function aboutCrds(crds: readonly CrdSize[], what: string): string[] {
  const describe = ({ name, bytes, storedBytes, level }: CrdSize): string =>
    `${name} (${counted(bytes, 'byte')}, ${storedBytes >= STORABLE_LIMIT ? 'too large for etcd' : level})`;
  return about(crds.map(describe), 'CRD', what);
}

const HARMS: Readonly<Record<Severity, string>> = {
  'data-loss': 'can lose stored data',
  breaking: 'can refuse resources that work today',
  behaviour: 'can alter how resources are treated',
};

/** The causes that a sentence names share these. */
const MOST_FIELDS = 9;

function aboutCauses(causes: readonly Cause[]): string[] {
  const nounOf = ({ allowed }: Cause): string => (allowed ? 'accepted schema change' : 'schema change');
  return [...groupBy(causes, (cause) => `${nounOf(cause)} ${cause.severity}`).values()].map((same) => {
    const [first] = same as [Cause];
    const worst = [...groupBy(same, targetOf).values()].slice(0, MOST_NAMED).map(([cause]) => cause as Cause);
    const named = worst.map((cause) => describeCause(cause, Math.floor(MOST_FIELDS / worst.length)));
    const more = same.length > worst.length ? [`and ${same.length - worst.length} more`] : [];
    return `${counted(same.length, nounOf(first))} ${HARMS[first.severity]}: ${[...named, ...more].join('; ')}.`;
  });
}

/** A size that the base already had is no news. */
function sizeCautions(crds: readonly CrdSize[]): string[] {
  const risen = crds.filter(({ level, baseLevel = 'green' }) => LEVELS.indexOf(level) > LEVELS.indexOf(baseLevel));
  const outgrown = crds.filter((crd) => crd.clientSideApplyFails && !crd.baseClientSideApplyFails);
  const isCompared = crds.some(({ status }) => status !== undefined);
  return [
    ...aboutCrds(risen, isCompared ? 'reached a higher size level' : 'above the green size level'),
    ...about(
      outgrown.map(({ name }) => name),
      'CRD',
      `${isCompared ? 'became ' : ''}too large for client-side apply`,
    ),
  ];
}

function permissionCautions({ permissions }: Findings): string[] {
  const gainers = permissions
    .map(({ subject, gained, rolesGained }) => ({
      name: subject.replace(/^ServiceAccount (.*\/)?/, ''),
      concerns: unique([...gained.flatMap(({ concern }) => concern ?? []), ...rolesGained]),
      hasGained: gained.length + rolesGained.length > 0,
    }))
    .filter(({ hasGained }) => hasGained);
  const sensitive = gainers.filter(({ concerns }) => concerns.length > 0);
  const ordinary = gainers.filter(({ concerns }) => concerns.length === 0);
  return [
    ...about(
      sensitive.map(({ name, concerns }) => `${name} (${summarize(concerns)})`),
      'account',
      'gained sensitive rights',
    ),
    ...about(
      ordinary.map(({ name }) => name),
      'account',
      'gained ordinary rights',
    ),
  ];
}

function changeCautions({ risks, recreated, kept, operatorChanges, movingTags }: Findings): string[] {
  const objects = (found: readonly ObjectFinding[]): string[] => found.map(({ object }) => object);
  const pods = risks.filter(({ kind }) => kind === 'privileged-pod');
  const webhooks = risks.filter(({ kind }) => kind === 'fail-closed-webhook');
  const removed = operatorChanges.filter(({ change }) => change === 'removed').map(({ name }) => name);
  const moving = movingTags.filter((tag) => tag.new).map(({ image }) => image);
  return [
    ...about(objects(pods), 'workload', 'gained Pod privileges'),
    ...about(objects(webhooks), 'object', 'gained a fail-closed webhook'),
    ...about(objects(recreated.filter(({ stalls }) => stalls)), 'object', 'will stall the update'),
    ...about(objects(recreated.filter(({ stalls }) => !stalls)), 'object', 'must be deleted and created again'),
    ...about(objects(kept), 'object', 'left the payload and will stay in the cluster'),
    ...about(removed, 'operator', 'removed'),
    ...about(moving, 'new image', 'on a moving tag'),
  ];
}

function conditionCautions(conditions: readonly UpdateCondition[]): string[] {
  const of = (wanted: UpdateCondition['kind']): UpdateCondition[] => conditions.filter(({ kind }) => kind === wanted);
  const subjects = (kind: UpdateCondition['kind']): string[] => of(kind).map(({ subject }) => subject);
  const needs = [...groupBy(of('requirement'), ({ subject }) => subject)].map(
    ([operator, same]) =>
      `${operator} (${summarize(
        same.map(({ reason }) => reason.replace(/^It now needs |\.$/g, '')),
        2,
      )})`,
  );
  return [
    ...subjects('upgrade-refused').map(
      (version) => `A cluster that runs ${version} will refuse this update, for upgradeFrom.`,
    ),
    ...about(needs, 'operator', 'with new requirements'),
    ...about(subjects('turned-off'), 'operator', 'turned off, and so pruned'),
    ...about(subjects('turned-on'), 'operator', 'turned on'),
    ...about(subjects('retired'), 'object', 'of an earlier installer will be deleted'),
  ];
}

function offGraphCaution({ operator, before, after, between }: SkippedEdge): string {
  const passed = between.length > 0 ? ` Between them: ${summarize(between, 12)}.` : '';
  return `The upgrade graph of ${operator} has no edge from ${before} to ${after}.${passed}`;
}
