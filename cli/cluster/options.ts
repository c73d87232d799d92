import { InvalidArgumentError, Option, type Command } from 'commander';
import type { Address } from '../../controller/daemon/probes.ts';

export type ClusterFlags = { kubeconfig?: string; context?: string; requestTimeout: number };
export type FormatFlag = { format: string };
export type WaitFlags = { timeout: number; leaseDuration: number };
export type GateFlags = {
  payload: string;
  adopt?: boolean;
  allowDataLoss?: string[];
  abandonFinalizers?: string[];
  targetStage?: string;
  infrastructureOnly?: boolean;
  resume?: boolean;
};

const UNITS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
/** Node's timers overflow beyond this. */
const LONGEST_MS = 2 ** 31 - 1;

export function parseDuration(text: string): number {
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h)/g)];
  const ms = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNITS[unit] ?? 0), 0);
  if (parts.map(([part]) => part).join('') !== text || ms < 1 || ms > LONGEST_MS) {
    throw new InvalidArgumentError('Give a duration such as 90s, 10m or 1h30m, of at most 596h.');
  }
  return ms;
}

export function parseAddress(text: string): Address {
  const [, host, port] = /^\[?([^[\]]*?)\]?:(\d+)$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new InvalidArgumentError('Give HOST:PORT, or :PORT for every address.');
  return { host: host || undefined, port: Number(port) };
}

export function parseList(text: string, earlier: readonly string[] = []): string[] {
  const items = text.split(',').map((item) => item.trim());
  if (items.includes('')) throw new InvalidArgumentError('Give names separated by commas.');
  return [...earlier, ...items];
}

export function durationOption(flag: string, description: string, fallback: string): Option {
  return new Option(`${flag} <duration>`, description)
    .argParser(parseDuration)
    .default(parseDuration(fallback), fallback);
}

export const leaseOption = (): Option =>
  durationOption('--lease-duration', 'how long others wait if this process dies holding the Lease', '15s');

export const deadlineOption = (): Option =>
  durationOption('--progress-deadline', 'when a wait with no progress counts as stuck', '10m');

export const dataLossOption = (): Option =>
  new Option(
    '--allow-data-loss <names>',
    'for this run, let unsafe changes of these CRDs or adopted objects go ahead',
  ).argParser(parseList);

export function withCluster(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'the kubeconfig to use in place of KUBECONFIG or ~/.kube/config')
    .option('--context <name>', 'the context to use in place of the current one')
    .addOption(durationOption('--request-timeout', 'when a request that gets no answer is tried again', '70s'));
}

export function withWaiting(command: Command): Command {
  return command.addOption(durationOption('--timeout', 'when to give up', '10m')).addOption(leaseOption());
}

export function withGates(command: Command): Command {
  return command
    .option('--payload <dir>', 'the payload folder', 'bindata')
    .option('--adopt', 'for this run, take over objects that OLM, Helm or kubectl installed')
    .addOption(dataLossOption())
    .option(
      '--abandon-finalizers <operators>',
      'for this run, prune these operators although their resources have finalizers',
      parseList,
    )
    .option('--target-stage <stage>', 'go up to and including this stage, then hold')
    .option('--infrastructure-only', 'pause after the stages marked infrastructure')
    .option('--resume', 'clear an earlier --target-stage or --infrastructure-only');
}
