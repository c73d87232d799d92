import type { Logger } from 'pino';
import { EVENT } from '../../core/kube/kinds.ts';
import { describeRef } from '../../core/kube/object.ts';
import { messageOf } from '../../core/problems.ts';
import type { Condition, InstallationStatus } from '../../core/generated/installation.ts';
import type { Client } from '../kube/client.ts';
import { WarningFilter, type ServerWarning } from '../kube/warnings.ts';
import { installationRef, type Installation } from '../model/installation.ts';
import { isObjectStep, isRecordStep, makesChange, type Result } from '../model/step.ts';
import { describeStep } from '../plan/describe.ts';
import { findCondition, isTrue } from '../status/conditions.ts';

/** An install writes hundreds of objects. Events are kept for what nobody asked for. */
const NOTABLE: Readonly<Record<string, string>> = {
  repair: 'Repaired',
  adopt: 'Adopted',
  prune: 'Pruned',
  recreate: 'Recreated',
};
const EVENTS_PER_MINUTE = 60;

/** Tells people what the controller does: everything in the log, and the turning points as Events. */
export class EventRecorder {
  readonly #client: Client;
  readonly #log: Logger;
  readonly #warnings = new WarningFilter((message) => {
    this.#log.warn({ reason: 'ServerWarning' }, message);
    this.#emit('Warning', 'ServerWarning', message);
  });
  #installation: Installation | undefined;
  #budget = { minute: 0, left: 0 };

  constructor(client: Client, log: Logger) {
    this.#client = client;
    this.#log = log;
  }

  step({ step, failure, cursor }: Result): void {
    // The status tells of a migration's progress.
    if (cursor) return;
    const { ref, why } = step;
    if (!isObjectStep(step) || !(failure ?? makesChange(step))) {
      const message = failure?.message ?? `${describeRef(ref)}: ${describeStep(step).description}`;
      return this.#log[isRecordStep(step) ? 'debug' : 'info']({ ...ref, step: step.action, why }, message);
    }
    const { operator, stage, action } = step.change;
    const fields = { ...ref, operator, stage, action, step: step.action, why };
    if (failure) {
      this.#log.warn(fields, failure.message);
      if (failure.isPermanent) this.#emit('Warning', failure.reason, failure.message);
      return;
    }
    const reason = NOTABLE[step.action];
    this.#log.info(fields, `${step.action} ${describeRef(ref)}`);
    if (reason) this.#emit('Normal', reason, `${reason} ${describeRef(ref)}`);
  }

  warning(warning: ServerWarning): void {
    if (!warning.isDryRun) this.#warnings.hear(warning);
  }

  status(status: InstallationStatus, installation: Installation): void {
    this.#installation = installation;
    this.#warnings.flush();
    for (const type of ['Ready', 'SecretsInSync']) {
      const [was, now] = [installation.status, status].map(({ conditions }) => findCondition(conditions, type));
      const isBad = type === 'Ready' && (isTrue(status.conditions, 'Stalled') || now?.reason === 'StillWaiting');
      if (now) this.#condition(now, was, isBad);
    }
  }

  #condition({ type, status, reason, message }: Condition, was: Condition | undefined, isBad: boolean): void {
    if (message === was?.message && reason === was.reason) return;
    this.#log[isBad ? 'warn' : 'info']({ condition: type, status, reason }, message);
    if (reason !== was?.reason) this.#emit(isBad ? 'Warning' : 'Normal', reason, message);
  }

  #emit(type: 'Normal' | 'Warning', reason: string, message: string): void {
    const minute = Math.floor(Date.now() / 60_000);
    if (minute !== this.#budget.minute) this.#budget = { minute, left: EVENTS_PER_MINUTE };
    if (!this.#installation || this.#budget.left-- <= 0) return;
    const { name, uid } = this.#installation;
    const time = new Date().toISOString();
    const event = {
      metadata: { generateName: `${name}-` },
      involvedObject: { ...installationRef(name), uid },
      source: { component: 'bindata' },
      type,
      reason,
      message: message.slice(0, 1024),
      count: 1,
      firstTimestamp: time,
      lastTimestamp: time,
    };
    // Kubernetes keeps the Events of a cluster-scoped object in the default namespace.
    this.#client
      .create({ ...EVENT, namespace: 'default' }, event, { attempts: 1 })
      .catch((error: unknown) => this.#log.debug(`no Event recorded: ${messageOf(error)}`));
  }
}
