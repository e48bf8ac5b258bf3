;;; control.el --- Runs inside Emacs, and does for driver.mjs what a user's keys would  -*- lexical-binding: t -*-

(setq native-comp-jit-compilation nil
      native-comp-enable-subr-trampolines nil
      ;; In batch mode an error in a process filter would end Emacs. A user only sees a message.
      command-error-function #'ignore)

(defvar control-source nil "The buffer of the program.")
(defvar control-configuration nil)
(defvar control-has-begun nil)

(defun control-open (program port request)
  (setq control-source (find-file program)
        control-configuration `(host "127.0.0.1" port ,port :type "adapter" :request ,request))
  nil)

(defun control-addBreakpoint (line options)
  (with-current-buffer control-source
    (save-excursion
      (goto-char (point-min))
      (forward-line (1- line))
      (cond ((plist-get options :condition) (dape-breakpoint-expression (plist-get options :condition)))
            ((plist-get options :logMessage) (dape-breakpoint-log (plist-get options :logMessage)))
            (t (dape-breakpoint-toggle)))))
  nil)

(defun control-start ()
  (dape control-configuration)
  (setq control-has-begun t))

(defun control-act (action)
  ;; A user is slower than the requests that dape makes after a stop.
  (cl-loop repeat 50 while (accept-process-output nil 0.2))
  (call-interactively
   (pcase action
     ("over" #'dape-next) ("in" #'dape-step-in) ("out" #'dape-step-out) ("continue" #'dape-continue)
     ("pause" #'dape-pause) ("caller" #'dape-stack-select-up) ("restart" #'dape-restart) ("stop" #'dape-kill)))
  nil)

(defun control-position ()
  (when-let* ((connection (dape--live-connection 'stopped t))
              (frame (dape--current-stack-frame connection)))
    (if-let* ((buffer (marker-buffer dape--overlay-arrow-position)))
        (with-current-buffer buffer
          (format "%d:%s" (line-number-at-pos dape--overlay-arrow-position) (plist-get frame :column)))
      "0:0")))

(defun control-locals ()
  "Open each scope in turn, as a click on its tab does."
  (vconcat
   (when-let* ((connection (dape--live-connection 'stopped t)))
     (cl-loop for scope in (plist-get (dape--current-stack-frame connection) :scopes)
              unless (eq (plist-get scope :expensive) t)
              do (unless (plist-get scope :control-opened)
                   (plist-put scope :control-opened t)
                   (dape--variables connection scope #'ignore))
              append (mapcar (lambda (variable) (format "%s = %s" (plist-get variable :name) (plist-get variable :value)))
                             (plist-get scope :variables))))))

(defun control-evaluate (expression)
  "Evaluate EXPRESSION as a watch."
  (let ((connection (dape--live-connection 'stopped)) shown)
    (dape--evaluate-expression connection (plist-get (dape--current-stack-frame connection) :id) expression "watch"
                               (lambda (body refusal) (setq shown (format "%s" (or refusal (plist-get body :result))))))
    (while (not shown) (accept-process-output nil 0.01))
    shown))

(defun control-catchExceptions ()
  (dolist (breakpoint (seq-filter #'dape--exception-breakpoint-p dape--breakpoints))
    (setf (dape--breakpoint-disabled breakpoint) nil))
  (mapc #'dape--set-exception-breakpoints (dape--live-connections))
  nil)

(defun control-output ()
  (with-current-buffer "*dape-repl*" (buffer-substring-no-properties (point-min) (point-max))))

(defun control-isOver ()
  (and control-has-begun (not (dape--live-connections))))

;; One call is under way at a time, and each is a short line.
(let* (line
       (driver (make-network-process :name "driver" :family 'local :service (getenv "DEBUGSPEC_CONTROL") :coding 'utf-8
                                     :filter (lambda (_ text) (setq line text)))))
  (while (process-live-p driver)
    (accept-process-output nil 0.02)
    (when line
      (let* ((call (json-parse-string line :array-type 'list :object-type 'plist))
             (answer (condition-case failure
                         (progn (setq line nil)
                                (list :value (or (apply (intern (concat "control-" (car call))) (cdr call)) :null)))
                       (error (list :error (error-message-string failure))))))
        (process-send-string driver (concat (json-serialize answer) "\n"))))))
