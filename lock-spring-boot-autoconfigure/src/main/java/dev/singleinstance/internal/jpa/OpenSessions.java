package dev.singleinstance.internal.jpa;

import java.util.List;
import org.springframework.util.ClassUtils;

/** The Hibernate sessions that Spring has bound to this thread. Safe to call without Hibernate on the class path. */
public final class OpenSessions {

    private static final boolean HAS_HIBERNATE =
            ClassUtils.isPresent("org.hibernate.Session", OpenSessions.class.getClassLoader())
                    && ClassUtils.isPresent(
                            "org.springframework.orm.jpa.EntityManagerHolder", OpenSessions.class.getClassLoader());

    private OpenSessions() {}

    /** A session never reads a row twice, so without this a lock's holder would not see what the last one wrote. */
    public static void catchUp() {
        if (HAS_HIBERNATE) {
            OpenSession.onThisThread().forEach(OpenSession::catchUp);
        }
    }

    /** Detaches all entities, as a rollback does. */
    public static void clear() {
        if (HAS_HIBERNATE) {
            OpenSession.onThisThread().forEach(OpenSession::clear);
        }
    }

    /** Whether there are sessions in a transaction, and a commit would flush none of them. */
    public static boolean flushOnlyByHand() {
        if (!HAS_HIBERNATE) {
            return false;
        }
        List<OpenSession> sessions = OpenSession.onThisThread().stream()
                .filter(OpenSession::isInTransaction)
                .toList();
        return !sessions.isEmpty() && sessions.stream().allMatch(OpenSession::flushesOnlyByHand);
    }
}
