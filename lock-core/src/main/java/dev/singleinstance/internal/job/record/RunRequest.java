package dev.singleinstance.internal.job.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What keeps an operator's request from starting a second run, or a late one. The write that starts its run also notes
 * it in the record's header, where later runs do not push it out. So if the instance dies just after that write, the request
 * counts as started and its run shows as abandoned.
 *
 * @param id the client's, and the same each time that it repeats the request
 */
public record RunRequest(@Nullable String id, Instant notAfter) {
    public static final RunRequest UNCONDITIONAL = new RunRequest(null, Instant.MAX);

    private static final int KEPT = 10;
    private static final Duration TIME_TO_WRITE = Duration.ofSeconds(3);

    /** The id of the run that a request with this id has started. */
    public Optional<String> runIn(JobRecord record) {
        if (id == null) {
            return Optional.empty();
        }
        String prefix = prefix(id);
        return record.requests().stream()
                .filter(noted -> noted.startsWith(prefix))
                .map(noted -> noted.substring(prefix.length()))
                .findFirst();
    }

    public boolean mayStart(String runId, JobRecord record, Instant now) {
        return runIn(record).map(runId::equals).orElse(!now.isAfter(notAfter));
    }

    /** The record's requests, once this one has started that run. */
    public List<String> notedIn(JobRecord record, String runId) {
        return id == null || runIn(record).isPresent()
                ? record.requests()
                : Stream.concat(Stream.of(prefix(id) + runId), record.requests().stream())
                        .limit(KEPT)
                        .toList();
    }

    /** Its run was written and then not begun, so the id must be usable again. */
    public JobRecord withdrawnFrom(JobRecord record, String runId) {
        return runIn(record).filter(runId::equals).isEmpty()
                ? record
                : record.with(next -> next.requests = record.requests().stream()
                        .filter(noted -> !noted.endsWith("/" + runId))
                        .toList());
    }

    /** Whether the client may have concluded by now that no run started. */
    public boolean isGivenUp(Instant now) {
        return now.minus(TIME_TO_WRITE).isAfter(notAfter);
    }

    /** A hash, since every write of the record carries it. */
    private static String prefix(String id) {
        return Long.toHexString(UUID.nameUUIDFromBytes(id.getBytes(UTF_8)).getLeastSignificantBits()) + "/";
    }
}
